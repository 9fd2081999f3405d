package cgen

import (
	"fmt"
	"hash/crc32"
	"maps"
	"slices"
	"strings"

	"github.com/suri/suri/internal/compile/ir"
	"github.com/suri/suri/internal/runtime/kernel"
)

// A File collects kernels for one target.
type File struct {
	target   ir.Target
	types    strings.Builder
	declared map[string]bool
	tables   strings.Builder
	libm     map[string]string // declarations, by name
	kernels  []Kernel
}

// A Kernel is a printed kernel.
type Kernel struct {
	Body  string // the same for two instances that compile to the same code
	fn    *ir.Func
	args  string
	index int
}

// NewFile returns an empty file.
func NewFile(target ir.Target) *File {
	return &File{target: target, declared: make(map[string]bool), libm: make(map[string]string)}
}

// Print returns the code of fn, and declares in f what that needs. Its faults are numbered by their
// place in sites, which grows as needed.
func (f *File) Print(fn *ir.Func, sites *[]ir.Site) Kernel {
	p := &printer{File: f, fn: fn, sites: sites, depth: 1, names: make(map[*ir.Var]string), taken: make(map[string]int), labels: make(map[*ir.Label]string)}
	p.testsFloats = fn.FastMath && testsFloats(fn)
	p.regions()
	p.stmts(fn.Body)
	return Kernel{Body: p.out.String(), fn: fn, args: f.typeName(fn.Args.Type)}
}

// Add puts k in the file, under its index in the package. A CUDA file takes them all, in order.
func (f *File) Add(k Kernel, index int) {
	k.index = index
	f.kernels = append(f.kernels, k)
}

// Text returns the whole file, less its header. On the CPU it exports one function, named symbol,
// which returns the entry point for a kernel's index and a vector level, or null if that is elsewhere.
func (f *File) Text(symbol string) string {
	var code strings.Builder
	if f.target == ir.CPU && len(f.libm) > 0 {
		code.WriteString("\n// Kernels never read errno, and saying so lets these be inlined and vectorised.\n")
		for _, name := range slices.Sorted(maps.Keys(f.libm)) {
			code.WriteString(f.libm[name])
		}
	}
	code.WriteString("\n" + f.types.String() + f.tables.String())
	for _, k := range f.kernels {
		code.WriteString(kernel.Heading + k.fn.Name + "\n")
		if f.target == ir.CPU {
			code.WriteString(k.cpu())
		} else {
			code.WriteString(k.cuda())
		}
	}
	if f.target == ir.CPU {
		fmt.Fprintf(&code, "\nvoid *%s(int kernel, int level) {\n", symbol)
		for _, k := range f.kernels {
			fmt.Fprintf(&code, "\tif (kernel == %d) return SURI_AT_LEVEL(kernel%[1]d, level);\n", k.index)
		}
		code.WriteString("\treturn 0;\n}\n")
	}
	return preludes[f.target].text(code.String()) + code.String()
}

func (k Kernel) cpu() string {
	text := fmt.Sprintf("SURI_FN void kernel%d(const %s args, suri_control *suri_state, char *suri_scratch, i64 suri_block, i64 suri_blocks, b8 suri_wide) {\n%s}\nSURI_ENTRIES(kernel%[1]d, %[2]s)\n",
		k.index, k.args, k.Body)
	switch {
	case !k.fn.FastMath:
		return text
	case dividesByRoot(k.fn) && !testsFloats(k.fn):
		return "SURI_FASTMATH_ROOTS\n" + text + "SURI_EXACT\n"
	default:
		return "SURI_FASTMATH\n" + text + "SURI_EXACT\n"
	}
}

func (k Kernel) cuda() string {
	bounds := "SURI_THREADS"
	if k.fn.Registers > 0 {
		bounds += fmt.Sprintf(", SURI_RESIDENT(%d)", k.fn.Registers)
	}
	return fmt.Sprintf(`extern "C" __global__ void __launch_bounds__(%[4]s) %[1]s(const suri_params<%[2]s> suri_launch) {
	[[maybe_unused]] suri_control *const suri_state = suri_launch.control;
	[[maybe_unused]] const %[2]s &args = suri_launch.args;
	__builtin_assume(threadIdx.x < SURI_THREADS);
%[3]s}
`, kernel.EntryPoint, k.args, k.Body, bounds)
}

// typeName returns the name of t, which it declares if that is the first use.
func (f *File) typeName(t *ir.Type) string {
	if t.IsScalar() || f.declared[t.Name] {
		return t.Name
	}
	f.declared[t.Name] = true
	var members []string
	switch {
	case t.Kind == ir.Pointer:
		fmt.Fprintf(&f.types, "typedef %s *%s;\n", f.typeName(t.Elem), t.Name)
		return t.Name
	case t.Size == 0:
		members = []string{"u8 nothing;"} // C++ has no empty types; values of this one are never stored
	case t.Kind == ir.Array:
		members = []string{fmt.Sprintf("%s at[%d];", f.typeName(t.Elem), t.Len)}
	default:
		members = f.members(t)
	}
	fmt.Fprintf(&f.types, "typedef struct { %s } %s;\n", strings.Join(members, " "), t.Name)
	if t.Kind == ir.Struct && t.Size > 0 {
		fmt.Fprintf(&f.types, "SURI_ASSERT(sizeof(%s) == %d);\n", t.Name, t.Size)
	}
	return t.Name
}

// members declares the fields of t. An empty field is left out, apart from its effect on layout.
func (f *File) members(t *ir.Type) (members []string) {
	end := int64(0)
	for i, field := range t.Fields {
		if field.Type.Size == 0 {
			continue
		}
		align := field.Type.Align
		if len(members) == 0 {
			align = t.Align
		}
		for field.Offset-end >= align {
			align *= 2
		}
		attribute := ""
		if align > field.Type.Align && hasEmptyField(t) {
			attribute = fmt.Sprintf(" __attribute__((aligned(%d)))", align)
		}
		members = append(members, fmt.Sprintf("%s %s%s;", f.typeName(field.Type), fieldName(t, i), attribute))
		end = field.Offset + field.Type.Size
	}
	if t.Fields[len(t.Fields)-1].Type.Size == 0 {
		members = append(members, fmt.Sprintf("u8 padding[%d];", t.Size-end))
	}
	return members
}

func hasEmptyField(t *ir.Type) bool {
	return slices.ContainsFunc(t.Fields, func(f ir.Field) bool { return f.Type.Size == 0 })
}

// fieldName returns a name that is no keyword or macro in either language.
func fieldName(t *ir.Type, i int) string {
	switch name := t.Fields[i].Name; {
	case t.Kind == ir.Slice:
		return name
	case name == identifier(name):
		return name + "_"
	default:
		return fmt.Sprintf("field%d", i)
	}
}

// identifier returns name, or a stand-in if C or the prelude might not take it.
func identifier(name string) string {
	plain := func(r rune) bool {
		return r == '_' || r >= '0' && r <= '9' || r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z'
	}
	if name == "" || name[0] == '_' || strings.HasPrefix(name, "suri_") || strings.ContainsFunc(name, func(r rune) bool { return !plain(r) }) {
		return "v"
	}
	return name
}

// table returns the name of a table, which it defines if that is the first use.
func (p *printer) table(v *ir.Var) string {
	content := p.initialiser(v.Def)
	name := fmt.Sprintf("%s_%08x", identifier(v.Name), crc32.ChecksumIEEE([]byte(v.Type.Name+content)))
	if !p.declared[name] {
		p.declared[name] = true
		fmt.Fprintf(&p.tables, "SURI_TABLE const %s %s = %s;\n", p.typeName(v.Type), name, content)
	}
	return name
}

package cgen

import (
	"fmt"
	"go/token"
	"maps"
	"slices"
	"strings"

	"github.com/suri/suri/internal/compile/ir"
	"github.com/suri/suri/internal/runtime/kernel"
)

// A File collects kernels for one target.
type File struct {
	target   ir.Target
	place    func(token.Pos) Place
	types    strings.Builder
	declared map[string]bool
	tables   strings.Builder
	libm     map[string]string // declarations, by name
	routines []routine
	kernels  [][]Kernel // each with its other instances
}

// A Kernel is a printed kernel.
type Kernel struct {
	Body   string // the same for two instances that compile to the same code
	lines  []line
	fn     *ir.Func
	args   string
	index  int
	symbol string
}

// NewFile returns an empty file. place says where a position lies.
func NewFile(target ir.Target, place func(token.Pos) Place) *File {
	return &File{target: target, place: place, declared: make(map[string]bool), libm: make(map[string]string)}
}

// Print returns the code of fn, and declares in f what that needs. Its faults are numbered by their
// place in sites, which grows as needed.
func (f *File) Print(fn *ir.Func, sites *[]ir.Site) Kernel {
	p := &printer{File: f, fn: fn, sites: sites, depth: 1, at: f.place(fn.Pos), labels: make(map[*ir.Label]string), locals: newLocals(fn.Body)}
	p.testsFloats = fn.FastMath && testsFloats(fn)
	p.regions()
	p.stmts(fn.Body)
	return Kernel{Body: text(p.out), lines: p.out, fn: fn, args: f.typeName(fn.Args.Type)}
}

func text(lines []line) string {
	var all strings.Builder
	for _, l := range lines {
		all.WriteString(l.text + "\n")
	}
	return all.String()
}

// Add puts k in the file, under its index in the package. A CUDA file takes them all, in order.
func (f *File) Add(k Kernel, index int) {
	k.index, k.symbol = index, kernel.Symbol(k.fn.Name)
	for f.declared[k.symbol] {
		k.symbol += "_"
	}
	f.declared[k.symbol] = true
	if last := len(f.kernels) - 1; last >= 0 && f.kernels[last][0].fn.Pos == k.fn.Pos {
		f.kernels[last] = append(f.kernels[last], k)
	} else {
		f.kernels = append(f.kernels, []Kernel{k})
	}
}

// around returns k's body between the given lines.
func (f *File) around(k Kernel, before, after string) []line {
	split := func(text string) (lines []line) {
		for text := range strings.SplitSeq(text, "\n") {
			lines = append(lines, line{text, f.place(k.fn.Pos)})
		}
		return lines
	}
	return slices.Concat(split(before), k.lines, split(after))
}

// PreludeName is the file that the C of one package shares, and that Prelude gives.
const PreludeName = "prelude.h"

// Prelude returns as much of the CPU's prelude as the given files need.
func Prelude(files []string) string { return preludes[ir.CPU].text(strings.Join(files, "")) }

// C returns a file for the CPU, less its header, and those that it includes for generic kernels,
// whose names begin with stem. It exports one function, named symbol, which returns the entry point
// for a kernel's index and a vector level, or null if that is elsewhere.
func (f *File) C(stem, symbol string) (main string, included map[string]string) {
	var code strings.Builder
	fmt.Fprintf(&code, "\n#include %q\n", PreludeName)
	if len(f.libm) > 0 {
		code.WriteString("\n// Kernels never read errno, and saying so lets these be inlined and vectorised.\n")
		for _, name := range slices.Sorted(maps.Keys(f.libm)) {
			code.WriteString(f.libm[name])
		}
	}
	code.WriteString("\n" + f.types.String() + f.tables.String())
	included = make(map[string]string)
	if name := stem + "_lanes.h"; len(f.routines) > 0 {
		included[name] = f.routinesText()
		code.WriteString(atEachLevel(name))
	}
	for _, instances := range f.kernels {
		shared, name := merge(instances, f.cpu), stem+"."+strings.ToLower(identifier(f.place(instances[0].fn.Pos).Decl))
		for included[name+"_cpu.h"] != "" {
			name += "_"
		}
		for i, k := range instances {
			definition := text(f.cpu(k))
			if shared != nil {
				included[name+"_cpu.h"] = "\n" + text(shared) + "#undef PICK\n"
				definition = fmt.Sprintf("%s#include \"%s_cpu.h\"\n", pick(i, len(instances)), name)
			}
			code.WriteString(kernel.Heading + k.fn.Name + "\n" + k.withOptions(definition+k.entries()))
		}
	}
	fmt.Fprintf(&code, "\nvoid *%s(int kernel, int level) {\n", symbol)
	for _, k := range slices.Concat(f.kernels...) {
		fmt.Fprintf(&code, "\tif (kernel == %d) return SURI_AT_LEVEL(%s, level);\n", k.index, k.symbol)
	}
	code.WriteString("\treturn 0;\n}\n")
	return code.String(), included
}

// entries returns the C that compiles k for each vector level.
func (k Kernel) entries() string {
	if k.fn.Scalar {
		return fmt.Sprintf("suri_scalar_entries(%s, %s)\n", k.symbol, k.args)
	}
	return fmt.Sprintf("SURI_ENTRIES(%s, %s)\n", k.symbol, k.args)
}

func (f *File) cpu(k Kernel) []line {
	return f.around(k, fmt.Sprintf("SURI_KERNEL(%s, %s) {", k.symbol, k.args), "}")
}

// withOptions returns the C for k between the pragmas that it needs.
func (k Kernel) withOptions(text string) string {
	if k.fn.FastMath {
		return "SURI_FASTMATH\n" + text + "SURI_EXACT\n"
	}
	return text
}

// CUDA returns the file for a GPU, less its header, in the form that kernel.SplitCUDA reads.
func (f *File) CUDA() string {
	var code strings.Builder
	code.WriteString("\n" + f.types.String() + f.tables.String())
	for _, instances := range f.kernels {
		shared := merge(instances, f.cuda)
		for i, k := range instances {
			if code.WriteString(kernel.Heading + k.fn.Name + "\n"); shared == nil {
				code.WriteString(withLineTable(f.cuda(k)))
			} else {
				code.WriteString(pick(i, len(instances)))
			}
		}
		if shared != nil {
			code.WriteString(kernel.SharedHeading + withLineTable(shared))
		}
	}
	return preludes[f.target].text(code.String()) + code.String()
}

func (f *File) cuda(k Kernel) []line {
	bounds := "SURI_THREADS"
	if k.fn.Registers > 0 {
		bounds += fmt.Sprintf(", SURI_RESIDENT(%d)", k.fn.Registers)
	}
	return f.around(k, fmt.Sprintf(`extern "C" __global__ void __launch_bounds__(%s) %s(const %ssuri_params<%s> suri_launch) {`+"\n\tSURI_BEGIN",
		bounds, kernel.EntryPoint, inPlace(k.fn), k.args), "}")
}

// withLineTable returns the text of lines, and then where each comes from: see kernel.LineTable.
// A #line beside each would double the file, and any edit would change them all.
func withLineTable(lines []line) string {
	var table strings.Builder
	for i, l := range lines {
		if i == 0 || l.from.Decl != lines[i-1].from.Decl {
			table.WriteString(" " + l.from.Decl)
		}
		fmt.Fprintf(&table, " %d", l.from.Line)
	}
	return text(lines) + kernel.LineTable + table.String() + "\n"
}

// inPlace returns the qualifier that spares each thread a copy of the arguments, if fn may need their address.
func inPlace(fn *ir.Func) (qualifier string) {
	ir.Visit(fn.Body, func(e *ir.Expr) {
		if (e.Op == ir.Addr || e.Op == ir.Element && e.Args[1].Op != ir.Const) && e.Args[0].Root().Var == fn.Args {
			qualifier = "__grid_constant__ "
		}
	})
	return qualifier
}

package gogen

import (
	"cmp"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/suri/suri/internal/compile/ir"
	"github.com/suri/suri/internal/compile/load"
	"github.com/suri/suri/internal/runtime/kernel"
)

// suffix keeps the package-level names of a package's tests apart from its own.
func (w *writer) suffix() string {
	if w.unit.Variant == load.Plain {
		return ""
	}
	return "Test"
}

func (w *writer) descriptions(k *Kernel) {
	w.printf("\nvar suriKernel_%s = ", k.Func.Name())
	if k.Func.Signature().TypeParams().Len() == 0 {
		w.description(k, k.Compiled[0])
		w.printf("\n")
		return
	}
	w.printf("%s.Generic{\n", w.suri("acc/abi"))
	for _, inst := range k.Compiled {
		w.description(k, inst)
		w.printf(",\n")
	}
	w.printf("}\n")
}

func (w *writer) description(k *Kernel, inst Instance) {
	abi := w.suri("acc/abi")
	w.printf("suriPackage%s.Add(&%s.Kernel{\nName: %q, Index: %d, Cost: %d,", w.suffix(), abi, inst.CPU.Name, inst.Index, max(1, inst.Tuning.Cost))
	if inst.Tuning.Unroll > 0 {
		w.printf(" Unroll: %d,", inst.Tuning.Unroll)
	}
	if inst.Tuning.TileCols > 0 {
		w.printf(" TileCols: %d,", inst.Tuning.TileCols)
	}
	if indexing := inst.indexing(); indexing != kernel.Spread {
		w.printf(" Indexing: %d,", indexing)
	}
	if k.FastMath {
		w.printf(" FastMath: true,")
	}
	w.printf("\n")
	if space := cmp.Or(inst.CPU.Workspace, inst.GPU.Workspace); space.Slot > 0 {
		w.printf("Workspace: %s.Workspace{Offset: %d, Slot: %d, Scans: %t},\n", abi, space.Offset, space.Slot, space.Scans)
	}
	if program := inst.Tuning.Assumptions; len(program) > 0 {
		w.printf("Assumptions: %q,\n", program)
	}

	var typeArgs, uses, sites, errs []string
	for i := range inst.Types {
		typeArgs = append(typeArgs, fmt.Sprintf("{Type: %s.TypeFor[%s](), Loose: %t}", w.std("reflect"), w.hostTypeArg(k, inst, i), inst.Loose[i]))
	}
	for _, d := range inst.Uses {
		uses = append(uses, strconv.Itoa(place(&w.decls, d)))
	}
	for _, s := range inst.Sites {
		d := w.prog.DeclAt(s.Pos)
		text := fmt.Sprintf("%d, %d, %d", place(&w.decls, d), w.prog.Fset.PositionFor(s.Pos, false).Line-d.Line, s.Kind)
		switch s.Kind {
		case kernel.SiteFail:
			text += fmt.Sprint(", ", place(&errs, w.objectName(s.Err)))
		case kernel.SitePanic:
			text += fmt.Sprint(", ", place(&errs, fmt.Sprintf("%s.Panic(%q)", abi, s.Message)))
		default:
		}
		sites = append(sites, "{"+text+"}")
	}
	w.field("TypeArgs", abi+".TypeArg", typeArgs)
	w.field("Decls", "int", uses)
	w.field("Sites", abi+".Site", sites)
	w.field("Facts", abi+".Fact", w.facts(k, inst))
	if formats := inst.formats(); formats != nil {
		w.field("Formats", "string", formats)
	}
	if len(errs) > 0 {
		w.printf("Errors: func() []error { return []error{%s} },\n", strings.Join(errs, ", "))
	}
	w.scratch(inst)
	w.printf("})")
}

// formats returns, quoted, those of the lines that inst prints on either target.
func (inst Instance) formats() (list []string) {
	for _, format := range slices.Concat(inst.CPU.Formats, inst.GPU.Formats) {
		place(&list, strconv.Quote(format))
	}
	return list
}

// place returns the index of v in *list, to which it adds v if need be.
func place[T comparable](list *[]T, v T) int {
	if !slices.Contains(*list, v) {
		*list = append(*list, v)
	}
	return slices.Index(*list, v)
}

func (w *writer) field(name, elem string, values []string) {
	if len(values) > 0 {
		w.printf("%s: []%s{%s},\n", name, elem, strings.Join(values, ", "))
	}
}

func (w *writer) packageDescription(cPath string) {
	abi, home := w.suri("acc/abi"), w.unit.Package
	var files, decls []string
	for _, d := range w.decls {
		file, imported, hash := filepath.Base(d.File.Path), "", d.Hash
		if from := d.File.Package.Path; from == home.Path {
			place(&files, strconv.Quote(file))
		} else if imported = fmt.Sprintf("Import: %q, ", from); inSuri(from) && !inSuri(home.Path) {
			hash = 0 // a new release of Suri must not make its users' code stale
		} else if relative := w.pathTo(d); relative != "" {
			if imported += fmt.Sprintf("Path: %q, ", relative); !strings.HasPrefix(relative, "../") {
				place(&files, strconv.Quote(relative))
			}
		}
		decls = append(decls, fmt.Sprintf("{%sName: %q, File: %q, Line: %d, Hash: %#016x},\n", imported, d.Name(), file, d.Line, hash))
	}
	slices.Sort(files)
	c := w.importName(cPath, path.Base(cPath))
	w.printf(`
const _ = %[1]s.Version2

// A launch looks in this source for what its kernel was compiled from, and fails if that has changed.
//
//go:embed %[2]s
var suriSource%[3]s %[4]s.FS

var suriPackage%[3]s = &%[1]s.Package{
Path: %[5]q, Source: suriSource%[3]s, CUDA: %[6]s.CUDA, Native: %[6]s.Native,
Decls: []%[1]s.Decl{
%[7]s},
}
`, abi, strings.Join(files, " "), w.suffix(), w.std("embed"), w.unit.Path, c, strings.Join(decls, ""))
}

// pathTo returns the way from the kernels' folder to d's file, if that is foreign and in their module.
func (w *writer) pathTo(d *load.Decl) string {
	relative, err := filepath.Rel(w.unit.Dir, d.File.Path)
	if err != nil || !w.foreign(d) || !d.File.Package.SharesModule(w.unit.Package) {
		return ""
	}
	return filepath.ToSlash(relative)
}

func inSuri(importPath string) bool { return strings.HasPrefix(importPath, load.Module+"/") }

// scratch prints the function that sizes an instance's dynamic regions, if it has any.
func (w *writer) scratch(inst Instance) {
	total := func(fn *ir.Func) string {
		var terms []string
		for _, r := range fn.Regions {
			if r.Dynamic {
				terms = append(terms, fmt.Sprintf("%s.Region(%s, %d)", w.suri("acc/abi"), w.size(r.BlockLen(fn.Target)), r.Data.Type.Elem.Size))
			}
		}
		if terms == nil {
			return "0"
		}
		return strings.Join(terms, " + ")
	}
	cpu, gpu := total(inst.CPU), total(inst.GPU)
	if cpu == "0" && gpu == "0" {
		return
	}
	w.printf("Scratch: func(suriArgs %s.Pointer, suriThreads int, suriGPU bool) int {\n", w.std("unsafe"))
	if cpu != gpu {
		w.printf("if suriGPU {\nreturn %s\n}\n", gpu)
	}
	w.printf("return %s\n},\n", cpu)
}

var goOperators = map[ir.Op]string{ir.Add: "+", ir.Sub: "-", ir.Mul: "*", ir.And: "&", ir.Or: "|", ir.Xor: "^", ir.Shl: "<<", ir.Shr: ">>"}

// size prints in Go an integer that is known at launch.
func (w *writer) size(e *ir.Expr) string {
	abi := w.suri("acc/abi")
	wide := map[ir.Kind]string{ir.Signed: "int", ir.Unsigned: "uint"}[e.Type.Kind]
	t := fmt.Sprint(wide, e.Type.Bits())
	if offset, ok := e.ArgOffset(); ok {
		return fmt.Sprintf("%s.Arg[%s](suriArgs, %d)", abi, t, offset)
	}
	switch e.Op {
	case ir.Const:
		if e.Type.Kind == ir.Unsigned {
			return fmt.Sprintf("%s(%d)", t, e.Bits)
		}
		return fmt.Sprintf("%s(%d)", t, e.Int64())
	case ir.Call:
		return "int64(suriThreads)"
	case ir.Convert:
		return fmt.Sprintf("%s(%s)", t, w.size(e.Args[0]))
	default:
	}
	a, b := w.size(e.Args[0]), w.size(e.Args[1])
	if symbol := goOperators[e.Op]; symbol != "" {
		return fmt.Sprintf("(%s %s %s)", a, symbol, b)
	}
	function := map[ir.Op]string{ir.Div: "Quo", ir.Rem: "Rem", ir.Min: "Min", ir.Max: "Max"}[e.Op]
	return fmt.Sprintf("%s.%s(%s, %s)", abi, function, a, b)
}

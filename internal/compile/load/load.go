package load

import (
	"errors"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"os"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"

	"github.com/suri/suri/internal/compile/diag"
)

// The import paths that the compiler knows.
const (
	Module     = "github.com/suri/suri"
	DevicePath = Module + "/acc/device"
	StdlibPath = Module + "/internal/compile/stdlib"
)

// A Program is the packages that were asked for, and what their kernels import.
type Program struct {
	Fset   *token.FileSet
	Units  []*Unit
	Stdlib *Package
	Info   *types.Info

	// Unreadable is true after a syntax error, when nothing has been type-checked.
	Unreadable bool

	errs     *diag.List
	packages map[*packages.Package]*Package
	byToken  map[*token.File]*File
}

// A Variant says which files of a folder make up a Unit.
type Variant uint8

// The variants.
const (
	Plain        Variant = iota
	InternalTest         // the package's own _test.go files
	ExternalTest         // package x_test
)

// A Unit is a set of kernels that are generated together.
type Unit struct {
	Package *Package
	Variant Variant
	Dir     string
	Path    string // import path of Dir
	Kernels []*Decl
}

// A Package is one Go package. A folder with tests gives up to three, each parsed and checked anew.
type Package struct {
	Path  string
	Name  string
	Files []*File
	Types *types.Package

	// Opaque is true of the standard library and of Suri's own machinery. Kernels can use their
	// constants and types, but the bodies of their functions only if the package is Compiled.
	Opaque bool

	meta     *packages.Package
	names    map[string][]*Decl // a type's methods are listed with it
	reached  map[string]bool
	checking bool
}

// Load reads the packages that match patterns in dir. Problems in their source go to errs.
func Load(dir string, patterns []string, errs *diag.List) (*Program, error) {
	config := &packages.Config{
		Dir:   dir,
		Tests: true,
		Mode:  packages.NeedName | packages.NeedFiles | packages.NeedImports | packages.NeedDeps | packages.NeedModule | packages.NeedForTest,
		Env:   append(os.Environ(), "CGO_ENABLED=1"),
	}
	roots, err := packages.Load(config, patterns...)
	if err != nil {
		return nil, err
	}
	if len(roots) == 0 {
		return nil, fmt.Errorf("no package matches %s", strings.Join(patterns, " "))
	}
	p := &Program{
		Fset: errs.Fset, Info: newInfo(), errs: errs,
		packages: make(map[*packages.Package]*Package),
		byToken:  make(map[*token.File]*File),
	}
	for _, root := range roots {
		if err := p.addUnit(root); err != nil {
			return nil, err
		}
	}
	if p.Unreadable || !slices.ContainsFunc(p.Units, func(u *Unit) bool { return len(u.Kernels) > 0 }) {
		return p, nil
	}
	if err := p.addStdlib(config); err != nil {
		return nil, err
	}
	for _, u := range p.Units {
		if len(u.Kernels) > 0 {
			p.check(u.Package)
		}
	}
	return p, nil
}

func (p *Program) addUnit(root *packages.Package) error {
	if strings.HasSuffix(root.ID, ".test") {
		return nil
	}
	if root.PkgPath == "command-line-arguments" {
		return errors.New("name packages, not files")
	}
	if m := root.Module; m != nil && !m.Main && (m.Replace == nil || m.Replace.Version != "") {
		return fmt.Errorf("package %s belongs to a dependency, which comes with its own generated code", root.PkgPath)
	}
	if root.Dir == "" || len(root.GoFiles)+len(root.IgnoredFiles) == 0 {
		if len(root.Errors) > 0 {
			return errors.New(root.Errors[0].Msg)
		}
		return nil
	}
	u := &Unit{Dir: root.Dir, Path: root.PkgPath}
	switch root.ForTest {
	case "":
	case root.PkgPath:
		u.Variant = InternalTest
	default:
		u.Variant, u.Path = ExternalTest, root.ForTest
	}
	p.Units = append(p.Units, u)

	own := func(name string) bool { return strings.HasSuffix(name, "_test.go") == (u.Variant != Plain) }
	for _, name := range root.IgnoredFiles {
		if strings.HasSuffix(name, ".go") && mentionsDirective(name) {
			p.kernelsIn(p.parse(new(Package), name, nil))
		}
	}
	if !slices.ContainsFunc(root.GoFiles, func(name string) bool { return own(name) && mentionsDirective(name) }) {
		return nil
	}
	u.Package = p.open(root)
	for _, f := range u.Package.Files {
		if own(f.Path) {
			u.Kernels = append(u.Kernels, p.kernelsIn(f)...)
		}
	}
	for _, k := range u.Kernels {
		p.reach(k)
	}
	return nil
}

// DeclAt returns the top-level declaration in which pos stands, or nil.
func (p *Program) DeclAt(pos token.Pos) *Decl {
	if f := p.byToken[p.Fset.File(pos)]; f != nil {
		for _, d := range f.Decls {
			if d.Syntax.Pos() <= pos && pos < d.Syntax.End() {
				return d
			}
		}
	}
	return nil
}

// Uses returns d and, transitively, the declarations and imports that it names,
// apart from those of Suri's device package and the standard library, and from error variables,
// which are not compiled.
func (p *Program) Uses(d *Decl, found []*Decl) []*Decl {
	if d == nil || d.File.Package.Builtin() || d.imports() == DevicePath || slices.Contains(found, d) {
		return found
	}
	found = append(found, d)
	for n := range ast.Preorder(d.Syntax) {
		if id, ok := n.(*ast.Ident); ok {
			if obj := p.Info.Uses[id]; obj != nil && !isErrorVariable(obj) {
				found = p.Uses(p.DeclAt(obj.Pos()), found)
			}
		}
	}
	return found
}

// Builtin reports whether pkg comes with Go or is part of the kernel language.
func (pkg *Package) Builtin() bool {
	return pkg.Opaque || pkg.Path == DevicePath || pkg.Path == StdlibPath
}

// compiled lists the standard packages whose source kernels are compiled from, and what that imports.
var compiled = map[string][]string{
	"cmp": nil, "math": nil, "math/cmplx": {"math", "math/bits"}, "slices": {"cmp", "iter"}, "sort": {"slices"},
}

// Compiled reports whether pkg is a part of the standard library whose source kernels can use.
func (pkg *Package) Compiled() bool {
	_, ok := compiled[pkg.Path]
	return ok && pkg.Opaque
}

// SharesModule reports whether two packages are of one module.
func (pkg *Package) SharesModule(other *Package) bool {
	a, b := pkg.meta.Module, other.meta.Module
	return a != nil && b != nil && a.Path == b.Path
}

func isErrorVariable(obj types.Object) bool {
	v, ok := obj.(*types.Var)
	if !ok || v.Kind() != types.PackageVar {
		return false
	}
	method, _, _ := types.LookupFieldOrMethod(v.Type(), false, nil, "Error")
	_, ok = method.(*types.Func)
	return ok
}

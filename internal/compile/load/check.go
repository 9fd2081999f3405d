package load

import (
	"errors"
	"go/ast"
	"go/types"
	"io/fs"
	"strconv"
	"strings"

	"golang.org/x/tools/go/packages"

	"github.com/suri/suri/internal/compile/diag"
	"github.com/suri/suri/internal/compile/stdlib"
)

func newInfo() *types.Info {
	return &types.Info{
		Types:      make(map[ast.Expr]types.TypeAndValue),
		Instances:  make(map[*ast.Ident]types.Instance),
		Defs:       make(map[*ast.Ident]types.Object),
		Uses:       make(map[*ast.Ident]types.Object),
		Selections: make(map[*ast.SelectorExpr]*types.Selection),
	}
}

// open parses a package, once.
func (p *Program) open(meta *packages.Package) *Package {
	if pkg := p.packages[meta]; pkg != nil {
		return pkg
	}
	machinery := meta.PkgPath == Module+"/internal/runtime/thread" || meta.PkgPath == Module+"/internal/runtime/kernel"
	pkg := &Package{
		Path: meta.PkgPath, Name: meta.Name, Opaque: standard(meta) || machinery,
		meta: meta, names: make(map[string][]*Decl), reached: make(map[string]bool),
	}
	p.packages[meta] = pkg
	for _, path := range meta.GoFiles {
		if generated(path) {
			continue
		}
		f := p.parse(pkg, path, nil)
		pkg.Name = f.Syntax.Name.Name // the go command may have taken it from an outdated generated file
		for _, d := range f.Decls {
			for _, name := range d.Names() {
				pkg.names[name] = append(pkg.names[name], d)
			}
		}
	}
	for _, path := range compiled[pkg.Path] {
		if imported := meta.Imports[path]; imported != nil {
			p.open(imported)
		}
	}
	return pkg
}

// reach opens every package that d may depend on, going by names alone.
func (p *Program) reach(d *Decl) {
	if d.reached || d.File.Package.Opaque {
		return
	}
	d.reached = true
	p.reachFrom(d.File, d.Syntax)
	for _, directive := range d.Directives() {
		for _, t := range directive.Types() {
			p.reachFrom(d.File, t)
		}
	}
}

func (p *Program) reachFrom(f *File, root ast.Node) {
	for n := range ast.Preorder(root) {
		switch n := n.(type) {
		case *ast.Ident:
			p.reachName(f.Package, n.Name)
			p.reachImported(f, ".", n.Name)
		case *ast.SelectorExpr:
			if id, ok := n.X.(*ast.Ident); ok {
				p.reachImported(f, id.Name, n.Sel.Name)
			}
		}
	}
}

func (p *Program) reachName(pkg *Package, name string) {
	if !pkg.reached[name] {
		pkg.reached[name] = true
		for _, d := range pkg.names[name] {
			p.reach(d)
		}
	}
}

// reachImported reaches a name in the packages that f imports as qualifier.
func (p *Program) reachImported(f *File, qualifier, name string) {
	for _, spec := range f.Syntax.Imports {
		path, _ := strconv.Unquote(spec.Path.Value) // the parser has checked it
		meta := f.Package.meta.Imports[path]
		if meta == nil || len(meta.GoFiles) == 0 || path == "unsafe" || f.Package.Path == DevicePath && onlyForGo[path] {
			continue
		}
		if spec.Name == nil && meta.Name == qualifier || spec.Name != nil && spec.Name.Name == qualifier {
			p.reachName(p.open(meta), name)
		}
	}
}

// onlyForGo lists imports of the device package that serve only its intrinsics, whose bodies are
// not compiled.
var onlyForGo = map[string]bool{"fmt": true, "sync/atomic": true, Module + "/internal/runtime/race": true}

var errNotLoaded = errors.New("no kernel reaches it")

type importerFunc func(path string) (*types.Package, error)

func (f importerFunc) Import(path string) (*types.Package, error) { return f(path) }

// check type-checks pkg, and first those of its imports that have been opened.
func (p *Program) check(pkg *Package) *types.Package {
	if pkg.Types != nil || pkg.checking {
		return pkg.Types
	}
	pkg.checking = true
	config := types.Config{
		IgnoreFuncBodies: pkg.Opaque && !pkg.Compiled(),
		FakeImportC:      true,
		Sizes:            types.SizesFor("gc", "amd64"),
		Importer:         importerFunc(func(path string) (*types.Package, error) { return p.importFrom(pkg, path) }),
		Error: func(err error) {
			if e, ok := errors.AsType[types.Error](err); ok {
				if d := p.DeclAt(e.Pos); d != nil {
					d.addError(diag.Message{Pos: p.Fset.Position(e.Pos), Text: e.Msg})
				}
			}
		},
	}
	files := make([]*ast.File, len(pkg.Files))
	for i, f := range pkg.Files {
		files[i] = f.Syntax
	}
	pkg.Types, _ = config.Check(pkg.Path, p.Fset, files, p.Info) // Error has kept them all
	return pkg.Types
}

func (p *Program) importFrom(pkg *Package, path string) (*types.Package, error) {
	if path == "unsafe" {
		return types.Unsafe, nil
	}
	meta := pkg.meta.Imports[path]
	if imported := p.packages[meta]; imported != nil && p.check(imported) != nil {
		return imported.Types, nil
	}
	if meta != nil && meta.Name != "" {
		return types.NewPackage(path, meta.Name), errNotLoaded
	}
	return nil, errNotLoaded
}

// addStdlib loads package stdlib from the compiler's own copy.
func (p *Program) addStdlib(config *packages.Config) error {
	std, err := packages.Load(&packages.Config{Dir: config.Dir, Mode: packages.NeedName | packages.NeedFiles}, "cmp", "math", "math/bits")
	if err != nil {
		return err
	}
	meta := &packages.Package{Imports: make(map[string]*packages.Package)}
	for _, imported := range std {
		meta.Imports[imported.PkgPath] = imported
		p.open(imported)
	}
	p.Stdlib = &Package{Path: StdlibPath, meta: meta}
	names, err := fs.Glob(stdlib.Source, "*.go")
	for _, name := range names {
		src, readErr := stdlib.Source.ReadFile(name)
		p.parse(p.Stdlib, name, src)
		err = errors.Join(err, readErr)
	}
	p.check(p.Stdlib)
	return err
}

// standard reports whether a package comes with Go.
func standard(meta *packages.Package) bool {
	first, _, _ := strings.Cut(meta.PkgPath, "/")
	return meta.Module == nil && !strings.Contains(first, ".") && first != "command-line-arguments"
}

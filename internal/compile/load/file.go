package load

import (
	"errors"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/suri/suri/internal/compile/diag"
	"github.com/suri/suri/internal/runtime/fingerprint"
)

// A File is a parsed source file.
type File struct {
	Path    string
	Package *Package
	Syntax  *ast.File
	Decls   []*Decl

	constrained bool
}

// A Decl is a top-level declaration.
type Decl struct {
	File   *File
	Syntax ast.Decl
	Line   int
	Hash   uint64

	problems          []diag.Message
	reached, examined bool
}

// Func returns d's syntax if it is a function, and otherwise nil.
func (d *Decl) Func() *ast.FuncDecl {
	f, _ := d.Syntax.(*ast.FuncDecl)
	return f
}

// imports returns the path that d imports, or "".
func (d *Decl) imports() (path string) {
	if general, ok := d.Syntax.(*ast.GenDecl); ok && general.Tok == token.IMPORT {
		spec, _ := general.Specs[0].(*ast.ImportSpec)
		path, _ = strconv.Unquote(spec.Path.Value) // the parser has checked it
	}
	return path
}

// RunsAtStart reports whether d is an init function, or declares variables.
func (d *Decl) RunsAtStart() bool {
	if f := d.Func(); f != nil {
		return f.Recv == nil && f.Name.Name == "init"
	}
	general, _ := d.Syntax.(*ast.GenDecl)
	return general != nil && general.Tok == token.VAR
}

// Names returns what d declares. A method goes by the name of its receiver's type.
func (d *Decl) Names() (names []string) {
	switch syntax := d.Syntax.(type) {
	case *ast.FuncDecl:
		if syntax.Recv == nil {
			return []string{syntax.Name.Name}
		}
		for n := range ast.Preorder(syntax.Recv) {
			if id, ok := n.(*ast.Ident); ok && names == nil && id.Pos() >= syntax.Recv.List[0].Type.Pos() {
				names = []string{id.Name}
			}
		}
	case *ast.GenDecl:
		for _, spec := range syntax.Specs {
			switch spec := spec.(type) {
			case *ast.TypeSpec:
				names = append(names, spec.Name.Name)
			case *ast.ValueSpec:
				for _, id := range spec.Names {
					names = append(names, id.Name)
				}
			}
		}
	}
	return names
}

// Name returns a name by which a message can refer to d.
func (d *Decl) Name() string {
	names := d.Names()
	if path := d.imports(); path != "" {
		return "the import of " + path
	}
	if f := d.Func(); f != nil && f.Recv != nil {
		return strings.Join(append(names, f.Name.Name), ".")
	}
	return append(names, "_")[0]
}

// GeneratedPrefix begins the name of each Go file that surigen writes beside the kernels.
const GeneratedPrefix = "suri_gen"

func generated(path string) bool {
	switch strings.TrimPrefix(filepath.Base(path), GeneratedPrefix) {
	case ".go", "_test.go", "_x_test.go":
		return true
	}
	return false
}

// parse adds a file to pkg, reading it if src is nil.
func (p *Program) parse(pkg *Package, path string, src []byte) *File {
	var err error
	if src == nil {
		if src, err = os.ReadFile(path); err != nil {
			p.errs.Add(diag.Message{Text: err.Error()})
			src = []byte("package " + pkg.Name)
			p.Unreadable = true
		}
	}
	syntax, err := parser.ParseFile(p.Fset, path, src, parser.ParseComments|parser.SkipObjectResolution)
	if list, ok := errors.AsType[scanner.ErrorList](err); ok {
		for _, e := range list {
			p.errs.Add(diag.Message{Pos: e.Pos, Text: "syntax error: " + e.Msg})
		}
		syntax.Decls, p.Unreadable = nil, true
	}

	f := &File{Path: path, Package: pkg, Syntax: syntax, constrained: constrained(path, syntax)}
	file := p.Fset.File(syntax.FileStart)
	p.byToken[file] = f
	prints := make(map[int]fingerprint.Decl)
	if !pkg.Builtin() {
		for _, d := range fingerprint.Decls(src) {
			prints[d.Offset] = d
		}
	}
	for _, d := range splitImports(syntax.Decls) {
		mark := prints[file.Offset(d.Pos())]
		f.Decls = append(f.Decls, &Decl{File: f, Syntax: d, Line: mark.Line, Hash: mark.Hash})
	}
	pkg.Files = append(pkg.Files, f)
	return f
}

// Taken returns the package-level names of u's package in any build, with or without its tests.
// Generated code must keep clear of them all.
func (u *Unit) Taken() map[string]bool {
	taken := make(map[string]bool)
	entries, _ := os.ReadDir(u.Dir) // what cannot be read cannot be built either
	for _, entry := range entries {
		name := entry.Name()
		if filepath.Ext(name) != ".go" || generated(name) {
			continue
		}
		f, err := parser.ParseFile(token.NewFileSet(), filepath.Join(u.Dir, name), nil, parser.SkipObjectResolution)
		if err != nil || f.Name.Name != u.Package.Name {
			continue
		}
		for _, d := range f.Decls {
			if f, ok := d.(*ast.FuncDecl); ok && f.Recv != nil { // a host twin may be given methods
				continue
			}
			for _, name := range (&Decl{Syntax: d}).Names() {
				taken[name] = true
			}
		}
	}
	return taken
}

// splitImports returns decls with a declaration for each import, as package fingerprint has them.
func splitImports(decls []ast.Decl) (list []ast.Decl) {
	for _, d := range decls {
		general, ok := d.(*ast.GenDecl)
		if !ok || general.Tok != token.IMPORT {
			list = append(list, d)
			continue
		}
		for _, spec := range general.Specs {
			list = append(list, &ast.GenDecl{TokPos: spec.Pos(), Tok: token.IMPORT, Specs: []ast.Spec{spec}})
		}
	}
	return list
}

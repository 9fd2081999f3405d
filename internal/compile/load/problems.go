package load

import (
	"fmt"
	"go/ast"
	"go/build"
	"go/build/constraint"
	"go/constant"
	"go/types"
	"io"
	"path/filepath"
	"strings"

	"github.com/suri/suri/internal/compile/diag"
)

// Problems returns why no kernel can use d, whatever it does with it. Apart from what Go refuses,
// that is all for which the type checker has no answer.
func (p *Program) Problems(d *Decl) []diag.Message {
	if d.imports() != "" {
		return nil // its uses are the better place for a message
	}
	if d.examined {
		return d.problems
	}
	d.examined = true
	add := func(n ast.Node, format string, args ...any) {
		d.problems = append(d.problems, diag.Message{Pos: p.Fset.Position(n.Pos()), Text: fmt.Sprintf(format, args...)})
	}
	if d.File.constrained {
		add(d.Syntax, "a kernel cannot use %s, which is in a file for only some builds, since its generated code serves all; move it to another file, or pass an argument", d.Name())
	}
	ast.Inspect(d.Syntax, func(n ast.Node) bool {
		selector, _ := n.(*ast.SelectorExpr)
		if selector == nil {
			return true
		}
		id, _ := selector.X.(*ast.Ident)
		name, _ := p.Info.Uses[id].(*types.PkgName)
		if name == nil {
			return true
		}
		path := name.Imported().Path()
		switch imported, obj := p.packages[d.File.Package.meta.Imports[path]], p.Info.Uses[selector.Sel]; {
		case path == "C":
			add(n, "a kernel cannot use cgo; write %s in Go", selector.Sel.Name)
		case path == "unsafe":
		case imported == nil:
			add(n, "could not import %s; run go get for it", path)
		case imported.Opaque && unknown(obj):
			add(n, "a kernel cannot use %s; pass its value as an argument", types.ExprString(selector))
		}
		return false
	})
	return d.problems
}

// addError records an error of the type checker. One that begins with a tab continues the last.
func (d *Decl) addError(m diag.Message) {
	if last := len(d.problems) - 1; last >= 0 && strings.HasPrefix(m.Text, "\t") {
		d.problems[last].Text += fmt.Sprintf("\n\t%s:%d:%d: %s", filepath.Base(m.Pos.Filename), m.Pos.Line, m.Pos.Column, m.Text[1:])
		return
	}
	d.problems = append(d.problems, m)
}

// unknown reports whether obj is a constant or variable whose meaning lies in a package that was not read.
func unknown(obj types.Object) bool {
	switch obj := obj.(type) {
	case *types.Const:
		return obj.Val().Kind() == constant.Unknown
	case *types.Var:
		return obj.Type() == types.Typ[types.Invalid]
	}
	return false
}

// constrained reports whether a file is left out of some builds by a recent Go, because of its
// name or its //go:build line.
func constrained(path string, f *ast.File) bool {
	nowhere := build.Context{GOOS: "none", GOARCH: "none", OpenFile: func(string) (io.ReadCloser, error) {
		return io.NopCloser(strings.NewReader("package p")), nil
	}}
	everywhere, _ := nowhere.MatchFile(filepath.Split(path)) // OpenFile cannot fail
	for _, group := range f.Comments {
		for _, c := range group.List {
			if expr, err := constraint.Parse(c.Text); err == nil && c.Pos() < f.Package {
				onlyVersions := true
				holds := expr.Eval(func(tag string) bool {
					onlyVersions = onlyVersions && strings.HasPrefix(tag, "go1.")
					return true
				})
				everywhere = everywhere && holds && onlyVersions
			}
		}
	}
	return !everywhere
}

package load

import (
	"bytes"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"slices"
	"strings"
)

const directivePrefix = "//suri:"

// A Directive is a //suri: comment on a kernel.
type Directive struct {
	Pos        token.Pos
	Name, Args string
}

// Types returns the types that a //suri:instance directive lists. They have no place in any file.
func (d Directive) Types() []ast.Expr {
	list, err := parser.ParseExpr("f(" + d.Args + ")")
	if call, ok := list.(*ast.CallExpr); ok && err == nil && d.Name == "instance" {
		return call.Args
	}
	return nil
}

func directiveOf(c *ast.Comment) (Directive, bool) {
	text, ok := strings.CutPrefix(c.Text, directivePrefix)
	name, args, _ := strings.Cut(strings.ReplaceAll(text, "\t", " "), " ")
	return Directive{c.Pos(), name, strings.TrimSpace(args)}, ok
}

// Directives returns the //suri: comments above d.
func (d *Decl) Directives() (list []Directive) {
	if f := d.Func(); f != nil && f.Doc != nil {
		for _, c := range f.Doc.List {
			if directive, ok := directiveOf(c); ok {
				list = append(list, directive)
			}
		}
	}
	return list
}

func mentionsDirective(path string) bool {
	src, _ := os.ReadFile(path) // parse reports a file that cannot be read, if it matters
	return bytes.Contains(src, []byte("suri:")) && !generated(path)
}

// kernelsIn returns the functions of f that are marked as kernels, and reports marks that are astray.
func (p *Program) kernelsIn(f *File) (kernels []*Decl) {
	attached := make(map[token.Pos]bool)
	for _, d := range f.Decls {
		if !slices.ContainsFunc(d.Directives(), func(directive Directive) bool { return directive.Name == "kernel" }) {
			continue
		}
		for _, directive := range d.Directives() {
			attached[directive.Pos] = true
		}
		if f.constrained {
			p.errs.Addf(d.Func().Name.Pos(), "kernel %s is in a file for only some builds, but its launcher is in all; move it to another file", d.Name())
			continue
		}
		kernels = append(kernels, d)
	}
	for _, group := range f.Syntax.Comments {
		for _, c := range group.List {
			if directive, ok := directiveOf(c); ok && !attached[c.Pos()] && len(f.Decls) > 0 {
				p.errs.Addf(c.Pos(), "//suri:%s marks nothing; a kernel is a function with //suri:kernel directly above it", directive.Name)
			} else if strings.TrimSpace(c.Text) == "// suri:kernel" {
				p.errs.Addf(c.Pos(), "write //suri:kernel without a space")
			}
		}
	}
	return kernels
}

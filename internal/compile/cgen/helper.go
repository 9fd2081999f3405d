package cgen

import (
	"fmt"
	"strings"

	"github.com/suri/suri/internal/compile/ir"
)

// helper defines h, if this is its first use in the file.
func (f *File) helper(h *ir.Helper) {
	if f.declared[h.Name] {
		return
	}
	f.declared[h.Name] = true
	p := &printer{File: f, fn: &ir.Func{Target: f.target}, depth: 1, labels: make(map[*ir.Label]string), locals: newLocals(h.Body)}
	params := make([]string, len(h.Params))
	for i, v := range h.Params {
		params[i] = v.Type.Name + " " + p.declare(v)
	}
	p.stmts(h.Body)
	result := ir.Declares(h.Body[len(h.Body)-1])
	p.line("return %s;", p.bare(result.Expr()))
	fmt.Fprintf(&f.tables, "\nSURI_FN %s %s(%s) {\n%s}\n", result.Type.Name, h.Name, strings.Join(params, ", "), text(p.out))
}

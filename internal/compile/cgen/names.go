package cgen

import (
	"fmt"
	"slices"
	"strings"

	"github.com/suri/suri/internal/compile/ir"
)

// locals names a kernel's variables and labels. Generated code is committed, so a name depends on
// as little else as it can: a change to a kernel or to the compiler should rewrite only what it changes.
type locals struct {
	names    map[*ir.Var]string
	inScope  []string       // stems, innermost last
	taken    map[string]int // how often each is there
	labelled map[string]int

	uses      map[ir.Stmt]int      // of what each statement declares
	forwarded map[*ir.Var]*ir.Expr // values that are printed in place of their variables
}

func newLocals(body []ir.Stmt) locals {
	l := locals{
		names: make(map[*ir.Var]string), taken: make(map[string]int), labelled: make(map[string]int),
		uses: make(map[ir.Stmt]int), forwarded: make(map[*ir.Var]*ir.Expr),
	}
	declaration := make(map[*ir.Var]ir.Stmt)
	for s := range ir.All(body) {
		for _, e := range ir.Exprs(s) {
			e.Any(func(e *ir.Expr) bool { l.uses[declaration[e.Var]]++; return false })
		}
		if v := ir.Declares(s); v != nil {
			declaration[v] = s
		}
	}
	return l
}

// scope opens a scope, and returns what closes it. Its names can then be given again.
func (l *locals) scope() func() {
	outer := len(l.inScope)
	return func() {
		for _, stem := range l.inScope[outer:] {
			l.taken[stem]--
		}
		l.inScope = l.inScope[:outer]
	}
}

// fresh returns a new name. The number keeps it apart from keywords and from names it would shadow.
func (l *locals) fresh(stem string) string {
	stem = identifier(stem)
	l.inScope = append(l.inScope, stem)
	l.taken[stem]++
	return fmt.Sprintf("%s_%d", stem, l.taken[stem])
}

func (l *locals) declare(v *ir.Var) string {
	delete(l.forwarded, v) // by another version of the loop
	l.names[v] = l.fresh(v.Name)
	return l.names[v]
}

func (p *printer) name(v *ir.Var) string {
	switch {
	case v.Space == ir.Args:
		return "args"
	case p.names[v] != "":
	case v.Space == ir.Table:
		p.names[v] = p.table(v)
	default:
		p.declare(v)
	}
	return p.names[v]
}

// label names the end of a block after the Go function that it is in. C's labels have no scopes.
func (p *printer) label(body []ir.Stmt) string {
	at := p.at
	if i := slices.IndexFunc(body, func(s ir.Stmt) bool { return ir.Position(s).IsValid() }); i >= 0 {
		at = p.place(ir.Position(body[i]))
	}
	stem := identifier(at.Decl[strings.LastIndex(at.Decl, ".")+1:])
	p.labelled[stem]++
	return fmt.Sprintf("%s_done_%d", stem, p.labelled[stem])
}

// forward reports whether d needs no line, since its value can stand where its variable would:
// it is another name for a variable that never changes, or a result that only the next statement uses.
func (p *printer) forward(d *ir.Decl, rest []ir.Stmt) bool {
	v := d.Var
	if v.Mutable || !v.Type.IsScalar() && v.Type.Kind != ir.Pointer {
		return false
	}
	copied := d.Init.Op == ir.Ref && !d.Init.Var.Mutable && d.Init.Var.Space == ir.Local && p.forwarded[d.Init.Var] == nil
	if !copied && (v.Name != "result" || p.uses[d] != 1 || len(rest) == 0 || !usesAtOnce(rest[0], v) || d.Init.Any(loads)) {
		return false
	}
	p.forwarded[v] = d.Init
	return true
}

func loads(e *ir.Expr) bool { return e.Op == ir.Deref || e.Op == ir.Element }

// usesAtOnce reports whether s reads v before it does anything else, and only then.
func usesAtOnce(s ir.Stmt, v *ir.Var) bool {
	switch s.(type) {
	case *ir.Decl, *ir.Assign, *ir.If:
		return slices.ContainsFunc(ir.Exprs(s), func(e *ir.Expr) bool { return e.Mentions(v) })
	}
	return false
}

// NumberSites adds to sites those of fn. If that is done before the passes, the numbers do not
// depend on which checks they drop or move.
func NumberSites(fn *ir.Func, sites *[]ir.Site) {
	p := &printer{sites: sites}
	for s := range ir.All(fn.Body) {
		switch s := s.(type) {
		case *ir.Check:
			p.site(s.Site)
		case *ir.Fault:
			p.site(s.Site)
		}
	}
}

func (p *printer) site(s ir.Site) int {
	if !slices.Contains(*p.sites, s) {
		*p.sites = append(*p.sites, s)
	}
	return slices.Index(*p.sites, s)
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

package cgen

import (
	"fmt"
	"slices"
	"strings"

	"github.com/suri/suri/internal/compile/ir"
)

// A routine is a printed ir.Routine.
type routine struct{ name, text string }

func (p *printer) callRoutine(e *ir.Effect) {
	result := p.declare(e.Result)
	p.line("i64 %s = SURI_AT_LEVEL(%s, suri_level)(suri_state, %s);", result, p.routine(e.Routine), p.list(e.Args))
	p.line("if (%s < 0) return;", result)
}

// routine returns the name of r, which it adds to the file if that is the first use.
func (p *printer) routine(r *ir.Routine) string {
	body := ir.Map(r.Body, func(s ir.Stmt) []ir.Stmt {
		if f, ok := s.(*ir.Fault); ok {
			s = &ir.Effect{Name: "suri_vfault", Args: []*ir.Expr{ir.Int(ir.I32, int64(p.site(f.Site))), f.A, f.B}}
		}
		return []ir.Stmt{s}
	})
	own := &printer{File: p.File, fn: p.fn, sites: p.sites, depth: 1, at: p.at, labels: make(map[*ir.Label]string), locals: newLocals(body)}
	params := []string{"suri_control *suri_state"}
	for _, v := range r.Params {
		params = append(params, v.Type.Name+" "+own.declare(v))
	}
	if r.Races {
		own.line("suri_race(%s, %s);", own.name(r.Params[0]), own.name(r.Params[1]))
	}
	own.line("suri_enter_lanes(%d, %d);", r.Packs, r.Space)
	own.stmts(body)
	own.line("suri_leave_lanes(%s);", own.bare(r.Result))
	code := text(own.out)
	at := make([]string, ir.Levels)
	for level, used := range r.At {
		at[level] = map[bool]string{false: "0", true: "1"}[used]
	}
	if r.At[ir.Baseline] && !r.SSE2 {
		at[ir.Baseline] = "BY_MACHINE(0, 1, 0)"
	}
	code = fmt.Sprintf("#if BY_LEVEL(%s)\n%s#else\n\treturn %s;\n#endif\n", strings.Join(at, ", "), code, own.name(r.Params[0]))
	code = fmt.Sprintf("(%s) {\n%s}\n", strings.Join(params, ", "), code)
	if p.fn.FastMath {
		return p.addRoutine("SURI_FASTMATH\nSURI_ROUTINE(%s, \"fast\")", code+"SURI_EXACT\n")
	}
	return p.addRoutine("SURI_ROUTINE(%s, \"off\")", code)
}

// addRoutine names a routine after the function that holds its loop. heading takes that name, and rest follows.
func (p *printer) addRoutine(heading, rest string) string {
	stem := identifier(p.at.Decl[strings.LastIndex(p.at.Decl, ".")+1:])
	for n := 1; ; n++ {
		name := fmt.Sprintf("%s_lanes%d", stem, n)
		r := routine{name, fmt.Sprintf(heading, name) + rest}
		switch i := slices.IndexFunc(p.routines, func(r routine) bool { return r.name == name }); {
		case i < 0:
			p.routines = append(p.routines, r)
			return name
		case p.routines[i] == r:
			return name
		}
	}
}

// routinesText returns the file that atEachLevel includes.
func (f *File) routinesText() string {
	var out strings.Builder
	for _, r := range f.routines {
		out.WriteString("\n" + r.text)
	}
	return out.String() + "\n#undef BY_LEVEL\n"
}

// atEachLevel includes the named file once for each level: see prelude/lanes.h.
func atEachLevel(name string) string {
	at := func(level string) string {
		return fmt.Sprintf("#define BY_LEVEL(baseline, avx2, avx512) %s\n#include %q\n", level, name)
	}
	return "\n" + at("baseline") + "#if defined(__x86_64__)\n" + at("avx2") + at("avx512") + "#endif\n"
}

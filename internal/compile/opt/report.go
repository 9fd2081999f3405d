package opt

import (
	"cmp"
	"fmt"
	"go/token"
	"slices"
	"strings"

	"github.com/suri/suri/internal/compile/ir"
)

// A fate is what becomes of a check on a GPU.
type fate uint8

const (
	proved fate = iota
	atLaunch
	beforeLoop
	inBatch
	stays
)

var fateNames = [...]string{"proved", "decided at launch", "made before the loop", "made for a batch of rounds", "made in each round"}

// A report follows a GPU kernel's loops through the passes, for surigen -v.
type report struct {
	loops  map[token.Pos][]*ir.Check // those that are in no inner loop
	fates  map[ir.Site]fate
	rounds map[token.Pos]int64 // in a batch
}

func newReport(body []ir.Stmt) report {
	r := report{make(map[token.Pos][]*ir.Check), make(map[ir.Site]fate), make(map[token.Pos]int64)}
	var find func(list []ir.Stmt, loop token.Pos)
	find = func(list []ir.Stmt, loop token.Pos) {
		for _, s := range list {
			c, isCheck := s.(*ir.Check)
			if isCheck && loop.IsValid() && !slices.ContainsFunc(r.loops[loop], func(other *ir.Check) bool { return other.Site == c.Site }) {
				r.loops[loop] = append(r.loops[loop], c)
			}
			if pos := loopPos(s); pos.IsValid() && r.loops[pos] == nil {
				r.loops[pos] = []*ir.Check{}
			}
			find(slices.Concat(ir.Lists(s)...), cmp.Or(loopPos(s), loop))
		}
	}
	find(body, token.NoPos)
	return r
}

func loopPos(s ir.Stmt) token.Pos {
	switch s := s.(type) {
	case *ir.For:
		return s.Pos
	case *ir.Loop:
		return s.Pos
	}
	return token.NoPos
}

// usualPath yields the statements of list, apart from those in slow versions.
func usualPath(list []ir.Stmt, yield func(ir.Stmt)) {
	for _, s := range list {
		yield(s)
		if branch, ok := s.(*ir.If); ok && branch.Versioned {
			usualPath(branch.Then, yield)
		} else {
			usualPath(slices.Concat(ir.Lists(s)...), yield)
		}
	}
}

// openSites returns where list has checks that are made as the kernel runs.
func openSites(list []ir.Stmt) map[ir.Site]bool {
	sites := make(map[ir.Site]bool)
	usualPath(list, func(s ir.Stmt) {
		if c, ok := s.(*ir.Check); ok {
			sites[c.Site] = sites[c.Site] || c.Unless == nil
		}
	})
	return sites
}

// moved notes that the checks which are in before, but not in after, have met a fate.
func (r report) moved(before, after []ir.Stmt, to fate) {
	left := openSites(after)
	for site, open := range openSites(before) {
		if open && !left[site] {
			r.fates[site] = max(r.fates[site], to)
		}
	}
}

// batched notes that f runs in batches. Its body lost checks first to a guard, and then to the stages.
func (r report) batched(f *ir.For, guarded, rest []ir.Stmt, rounds int64) {
	r.moved(f.Body, guarded, beforeLoop)
	r.moved(guarded, rest, inBatch)
	r.rounds[f.Pos] = rounds
}

// remarkOnGPU says of each loop what became of its checks, and why any stays.
func remarkOnGPU(u *unit) {
	open, watched := openSites(u.Body), make(map[token.Pos]bool)
	usualPath(u.Body, func(s ir.Stmt) {
		if loop, ok := s.(*ir.Loop); ok && loop.Watches {
			watched[loop.Pos] = true
		}
	})
	for pos, checks := range u.report.loops {
		var counts [len(fateNames)]int
		var parts, notes []string
		for _, c := range checks {
			fate, moved := u.report.fates[c.Site]
			if isOpen, exists := open[c.Site]; !moved && isOpen {
				fate, notes = stays, append(notes, fmt.Sprintf("line %d: %s", u.Remarks.Fset.Position(c.Site.Pos).Line, u.whyStays(c.Site)))
			} else if !moved && exists {
				fate = atLaunch
			}
			counts[fate]++
		}
		for fate, n := range counts {
			if n > 0 {
				parts = append(parts, fmt.Sprint(n, " ", fateNames[fate]))
			}
		}
		text := "no checks"
		if len(checks) > 0 {
			text = "checks: " + strings.Join(parts, ", ")
		}
		if n := u.report.rounds[pos]; n > 0 {
			text += fmt.Sprintf("; loads for %d rounds at once", n)
		}
		if watched[pos] {
			notes = append(notes, "it may never end after another thread's fault, so it looks for one now and then; a counter with a limit avoids that")
		}
		u.Remarks.Addf(pos, "on a GPU: %s", strings.Join(append([]string{text}, slices.Compact(notes)...), "; "))
	}
}

// whyStays explains why neither the compiler nor the host can decide the check at a site.
func (u *unit) whyStays(site ir.Site) string {
	var c *ir.Check
	usualPath(u.Body, func(s ir.Stmt) {
		if check, ok := s.(*ir.Check); ok && check.Site == site && check.Unless == nil {
			c = check
		}
	})
	from := func(f func(*ir.Expr) bool) bool { return c.A.Expand(everyVar).Any(f) || c.B.Expand(everyVar).Any(f) }
	const clamp = "; min and max would bound it, if a stray value may be clamped"
	switch {
	case from(func(e *ir.Expr) bool { return e.Op == ir.Deref }):
		return "it depends on what is loaded" + clamp
	case from(func(e *ir.Expr) bool { return e.Type.Kind == ir.Float }):
		return "it depends on a float" + clamp
	case from(func(e *ir.Expr) bool { return e.Op == ir.Ref && e.Var.Mutable }):
		return "it depends on a variable that changes by no fixed step; work it out from a counter"
	case !plainGPU(u.Func):
		return "a kernel with Shared or Private slices is compiled as it is written; slice before the loop, to a constant length"
	}
	return "the arguments do not bound it" + clamp
}

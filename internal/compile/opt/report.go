package opt

import (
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
	loops  map[token.Pos][]ir.Site // of the checks that are in no inner loop
	fates  map[ir.Site]fate
	rounds map[token.Pos]int64 // in a batch
}

func newReport(body []ir.Stmt) report {
	r := report{make(map[token.Pos][]ir.Site), make(map[ir.Site]fate), make(map[token.Pos]int64)}
	for s := range ir.All(body) {
		if pos := ir.Position(s); ir.IsLoop(s) && pos.IsValid() {
			sites := r.loops[pos]
			for _, c := range ownChecks(ir.Lists(s)[0]) {
				if !slices.Contains(sites, c.Site) {
					sites = append(sites, c.Site)
				}
			}
			r.loops[pos] = sites
		}
	}
	return r
}

// openSites returns where list has checks that are made as the kernel runs.
func openSites(list []ir.Stmt) map[ir.Site]bool {
	sites := make(map[ir.Site]bool)
	for _, s := range usualPath(list) {
		if c, ok := s.(*ir.Check); ok {
			sites[c.Site] = sites[c.Site] || c.Unless == nil
		}
	}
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
	for _, s := range usualPath(u.Body) {
		if loop, ok := s.(*ir.Loop); ok && loop.Watches {
			watched[loop.Pos] = true
		}
	}
	for pos, checks := range u.report.loops {
		var counts [len(fateNames)]int
		var parts, notes []string
		for _, site := range checks {
			fate, moved := u.report.fates[site]
			if isOpen, exists := open[site]; !moved && isOpen {
				fate, notes = stays, append(notes, fmt.Sprintf("line %d: %s", u.Remarks.Fset.Position(site.Pos).Line, u.whyStays(site)))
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
	for _, s := range usualPath(u.Body) {
		if check, ok := s.(*ir.Check); ok && check.Site == site && check.Unless == nil {
			c = check
		}
	}
	from := func(f func(*ir.Expr) bool) bool { return c.A.Expanded().Any(f) || c.B.Expanded().Any(f) }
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

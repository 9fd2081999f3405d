package lanes

import (
	"go/token"

	"github.com/suri/suri/internal/compile/ir"
)

// explain refuses a loop that would gain too little, and names the line that costs most.
func (e *emitter) explain() {
	var worst expense
	for _, x := range e.expenses {
		if x.cost > worst.cost {
			worst = x
		}
	}
	if worst.cost == 0 {
		refuse(token.NoPos, "they would be no faster")
	}
	refuse(worst.pos, "%s, so they would be no faster", worst.what)
}

// An expense is something that lanes do badly.
type expense struct {
	pos  token.Pos
	what string
	cost float64
}

// blame runs body, which reads or writes at pointer, and notes its cost if it is a gather or the like.
func (e *emitter) blame(pointer *ir.Expr, verb string, body func()) {
	before, a := e.cost[ir.AVX512], e.accesses[pointer]
	body()
	what := verb + " elements that do not adjoin from round to round"
	if a.atomic {
		what = "is an atomic operation, which each lane does in turn"
	}
	if a.atomic || !a.own && e.contiguous(pointer) == nil {
		e.expenses = append(e.expenses, expense{a.pos, what, e.cost[ir.AVX512] - before})
	}
}

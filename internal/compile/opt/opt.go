package opt

import (
	"github.com/suri/suri/internal/compile/diag"
	"github.com/suri/suri/internal/compile/ir"
)

// Tuning is what the compiler has learnt about how to size a kernel's launches.
type Tuning struct {
	Cost   int // on the CPU: see kernel.Kernel
	Unroll int // on the GPU
}

// Optimise rewrites fn. It reports errors to errs, and what became of each loop to remarks.
func Optimise(fn *ir.Func, errs, remarks *diag.List) Tuning {
	fn.Body = removeUnused(fn.Body)
	checkPointers(fn, errs)
	fn.Body = removeUnused(dropSureChecks(fn.Body))
	if fn.Target == ir.GPU {
		relaxAwaits(fn.Body)
		watchForFaults(fn.Body)
		findAlignment(fn)
		unrollForRegisters(fn)
		fn.Body = hoistOnGPU(fn, fn.Body, findTargets(fn), addressed(fn.Body))
		limitUnrolling(fn.Body)
		return Tuning{Unroll: batchLoads(fn)}
	}
	tuning := Tuning{Cost: itemCost(fn.Body)}
	vectorise(fn, remarks)
	fn.Body = removeUnused(fn.Body)
	return tuning
}

// removeUnused drops the variables that nothing mentions, and branches that do nothing.
func removeUnused(body []ir.Stmt) []ir.Stmt {
	for changed := true; changed; {
		changed = false
		used := make(map[*ir.Var]bool)
		ir.Visit(body, func(e *ir.Expr) { used[e.Var] = true })
		body = ir.Map(body, func(s ir.Stmt) []ir.Stmt {
			decl, _ := s.(*ir.Decl)
			branch, _ := s.(*ir.If)
			if decl != nil && !used[decl.Var] || branch != nil && len(branch.Then)+len(branch.Else) == 0 {
				changed = true
				return nil
			}
			return []ir.Stmt{s}
		})
	}
	return body
}

package ir_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/suri/suri/internal/compile/ir"
)

// The host reads what lies at such an offset.
func TestOnlyAnElementInsideItsArrayIsAnArgument(t *testing.T) {
	args := (&ir.Var{Type: ir.ArrayOf(3, ir.I32), Space: ir.Args}).Expr()
	for i, want := range map[int64]bool{-1: false, 0: true, 2: true, 3: false, 1 << 40: false} {
		offset, ok := args.At(ir.Index(i)).ArgOffset()
		if assert.Equal(t, want, ok, "element %d", i) && ok {
			assert.Equal(t, 4*i, offset)
		}
	}
}

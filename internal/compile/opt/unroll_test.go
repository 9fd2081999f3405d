package opt_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlyATinyLoopWithChecksIsUnrolled(t *testing.T) {
	p := pass{"cpu", "unroll"}
	after := p.changes(t, "threeTaps")
	assert.NotRegexp(t, `\tfor `, after)
	assert.Regexp(t, `(?s)check 0 < args.x.len.*check 1 < args.x.len.*check 2 < args.x.len`, after)
	p.leavesAlone(t, "fiveTaps")
}

func TestALoopOverRowsOfVectorsIsUnrolled(t *testing.T) {
	assert.Regexp(t, `(?s)as vectors {\s+own\[0\]\[j.*as vectors {\s+own\[1\]\[j`, pass{"cpu", "unroll"}.changes(t, "updatesTile"))
}

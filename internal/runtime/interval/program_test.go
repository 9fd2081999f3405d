package interval_test

import (
	"math"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/suri/suri/internal/runtime/interval"
)

func parse(t *testing.T, text string) interval.Program {
	t.Helper()
	p, err := interval.Parse(text)
	require.NoError(t, err)
	return p
}

// Generated code holds such texts, so a name must keep its meaning.
func TestParseReadsWhatStringWrites(t *testing.T) {
	const text = "const -9223372036854775808 1,int 0 1,uint 0 1,size 0 1,add 0 1,sub 0 1,mul 0 1,div 0 1,rem 0 1,shr 0 1,and 0 1,or 0 1," +
		"min 0 1,max 0 1,hull 0 1,meet 0 1,span 0 1,except 0 1,wrap 0 1,given 0 1,extent 0 1,fits 0 1,need 0 1,reads 0 1,writes 0 1"
	p := parse(t, text)
	require.Len(t, p, int(interval.Writes)+1)
	for i, s := range p {
		assert.EqualValues(t, i, s.Op)
	}
	assert.Equal(t, text, p.String())
	assert.Empty(t, parse(t, ""))
	for _, bad := range []string{"pow 0 1", "add 0", "add 0 x", "const 0 9223372036854775808"} {
		_, err := interval.Parse(bad)
		assert.Error(t, err, bad)
	}
}

func TestAnAssumptionHoldsIfAllItsNeedsAreMet(t *testing.T) {
	p := parse(t, "int 0 8,int 8 1,uint 9 1,size 1 0,sub 0 3,fits 0 0,need 2 1,need 3 2,need 3 4")
	const narrow, signed, both = 1 << interval.Narrow, 1 << 2, 1 << 3
	type args struct {
		n        int64
		signed   int8
		unsigned uint8
	}
	var m interval.Machine
	m.Sizes[interval.Threads] = 32
	for a, want := range map[args]uint64{
		{32, 0, 255}:              narrow | signed | both,
		{31, -1, 0}:               narrow,
		{math.MaxInt32, 127, 0}:   narrow | signed | both,
		{math.MaxInt32 + 1, 0, 0}: signed | both,
		{math.MinInt32, -128, 0}:  narrow,
		{math.MinInt32 - 1, 0, 0}: signed,
		{math.MinInt64, 0, 0}:     signed, // although the difference wraps round to a positive number
	} {
		assert.Equal(t, want, m.Assumptions(p, unsafe.Pointer(&a)), "%+v", a)
	}
}

func TestBuffersAreDisjointUnlessAWrittenOneOverlaps(t *testing.T) {
	p := parse(t, "reads 0 4,writes 24 8,reads 48 1")
	type slice struct{ address, length, capacity uint64 }
	var m interval.Machine
	for args, want := range map[[3]slice]uint64{
		{{100, 5, 5}, {120, 2, 2}, {136, 9, 9}}: 1,
		{{100, 5, 5}, {120, 2, 2}, {100, 9, 9}}: 1,
		{{100, 5, 5}, {104, 0, 0}, {136, 9, 9}}: 1,
		{{100, 5, 6}, {120, 2, 2}, {136, 9, 9}}: 0, // a kernel can reach all of its capacity
		{{100, 5, 5}, {120, 2, 2}, {135, 9, 9}}: 0,
		{{120, 1, 1}, {120, 2, 2}, {136, 9, 9}}: 0,
	} {
		assert.Equal(t, want, m.Assumptions(p, unsafe.Pointer(&args)), "%v", args)
	}
}

package compile_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/suri/suri/internal/compile"
	"github.com/suri/suri/internal/compile/testmod"
)

func TestRemarksOnLoopsThatUseTheLibrary(t *testing.T) {
	m := testmod.New(t, t.TempDir(), "example.com/m")
	m.Write("k.go", `package m

import ("cmp"; "math"; "slices"; "sort"; "github.com/suri/suri/acc/device")

//suri:kernel
func darts(t *device.Thread, hits []int32, n int) {
	for i := range t.Grid(len(hits)) {
		r, inside := device.NewRand(1, i), int32(0)
		for range n {
			if x, y := r.Float32(), r.Float32(); x*x+y*y < 1 {
				inside++
			}
		}
		hits[i] = inside
	}
}

//suri:kernel
func medians(t *device.Thread, out, x []float32) {
	for i := range t.Grid(len(out)) {
		window := [5]float32(x[i:])
		slices.Sort(window[:])
		out[i] = window[2]
	}
}

//suri:kernel
func noisy(t *device.Thread, x []float64) {
	for i := range t.Grid(len(x)) {
		println(math.J0(x[i]), math.J1(x[i]), math.Y0(x[i]), math.Y1(x[i]))
	}
}

//suri:kernel
func sorter[T cmp.Ordered](t *device.Thread, x []T) {
	sort.SliceStable(x, func(i, j int) bool { return x[i] < x[j] })
}
`)
	result, err := compile.Generate(m.Dir, ".")
	require.NoError(t, err)
	require.Empty(t, result.Errors)
	var all strings.Builder
	for _, remark := range result.Remarks {
		all.WriteString(remark.Format(filepath.Base) + "\n")
	}
	require.Regexp(t, `k.go:7:2: loop: in \d+ lanes`, all.String())
	require.Regexp(t, `k.go:20:2: loop: in \d+ lanes`, all.String())
	require.Regexp(t, `k.go:29:2: loop: .*not in lanes: line 30 prints`, all.String())
}

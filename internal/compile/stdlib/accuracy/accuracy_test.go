package accuracy

import (
	"flag"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/acctest"
	"github.com/suri/suri/acc/cpu"
	"github.com/suri/suri/internal/compile/stdlib"
	"github.com/suri/suri/internal/runtime/executor"
	"github.com/suri/suri/internal/runtime/kernel"
	"github.com/suri/suri/internal/runtime/race"
	"github.com/suri/suri/kernels"
	"github.com/suri/suri/stream"
)

var every = flag.Bool("every", false, "try every float32")

func TestMain(m *testing.M) { acctest.Main(m) }

func unary[T any](f func(T) T) func(x, y T) T { return func(x, _ T) T { return f(x) } }

const inf = math.MaxFloat32

// functions has the order of the instances of evaluate.
var functions = []struct {
	name         string
	single       func(x, y float32) float32 // nil if package device has none
	double, inGo func(x, y float64) float64
	sweep        func(s stream.Stream, g acc.Grid, errors acc.Buffer[float32], _, _, _ acc.Buffer[float64], first, stride uint32)
	lo, hi       float32 // beyond these, both precisions call the C library
}{
	{"Exp", unary(stdlib.CPUExp[float32]), unary(stdlib.CPUExp[float64]), unary(math.Exp), launchEvaluate[expOf], -inf, inf},
	{"Exp2", unary(stdlib.CPUExp2[float32]), unary(stdlib.CPUExp2[float64]), unary(math.Exp2), launchEvaluate[exp2Of], -inf, inf},
	{"Expm1", nil, unary(stdlib.CPUExpm1), unary(math.Expm1), nil, 0, 0},
	{"Sinh", nil, unary(stdlib.CPUSinh), unary(math.Sinh), nil, 0, 0},
	{"Cosh", nil, unary(stdlib.CPUCosh), unary(math.Cosh), nil, 0, 0},
	{"Tanh", unary(stdlib.CPUTanh[float32]), unary(stdlib.CPUTanh[float64]), unary(math.Tanh), launchEvaluate[tanhOf], -inf, inf},
	{"Log", unary(stdlib.CPULog[float32]), unary(stdlib.CPULog[float64]), unary(math.Log), launchEvaluate[logOf], 0, inf},
	{"Log1p", nil, unary(stdlib.CPULog1p), unary(math.Log1p), nil, 0, 0},
	{"Log2", unary(stdlib.CPULog2[float32]), unary(stdlib.CPULog2[float64]), unary(math.Log2), launchEvaluate[log2Of], 0, inf},
	{"Log10", nil, unary(stdlib.CPULog10), unary(math.Log10), nil, 0, 0},
	{"Cbrt", nil, unary(stdlib.CPUCbrt), unary(math.Cbrt), nil, 0, 0},
	{"Atan", nil, unary(stdlib.CPUAtan), unary(math.Atan), nil, 0, 0},
	{"Asin", nil, unary(stdlib.CPUAsin), unary(math.Asin), nil, 0, 0},
	{"Acos", nil, unary(stdlib.CPUAcos), unary(math.Acos), nil, 0, 0},
	{"Erf", unary(stdlib.CPUErf[float32]), unary(stdlib.CPUErf[float64]), unary(math.Erf), launchEvaluate[erfOf], -inf, inf},
	{"Erfc", nil, unary(stdlib.CPUErfc), unary(math.Erfc), nil, 0, 0},
	{"Sin", unary(stdlib.CPUSin[float32]), unary(stdlib.CPUSin[float64]), unary(math.Sin), launchEvaluate[sinOf], -1 << 20, 1 << 20},
	{"Cos", unary(stdlib.CPUCos[float32]), unary(stdlib.CPUCos[float64]), unary(math.Cos), launchEvaluate[cosOf], -1 << 20, 1 << 20},
	{"Tan", nil, unary(stdlib.CPUTan), unary(math.Tan), nil, 0, 0},
	{"Pow", stdlib.CPUPow[float32], stdlib.CPUPow[float64], math.Pow, nil, 0, 0},
	{"Atan2", stdlib.CPUAtan2[float32], stdlib.CPUAtan2[float64], math.Atan2, nil, 0, 0},
	{"Hypot", nil, stdlib.CPUHypot, math.Hypot, nil, 0, 0},
}

func needNative(t *testing.T) {
	t.Helper()
	if !executor.HasNative || race.Enabled {
		t.Skip("only native code has these functions")
	}
}

// The float64 functions are the judge here. Package stdlib tests those.
func TestSinglePrecisionKeepsItsErrorBounds(t *testing.T) {
	needNative(t)
	a, err := cpu.Open(cpu.WithExecutor(cpu.Native))
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, a.Close()) })
	const span = 1 << 24 // of one launch
	stride := 1<<14 - 3
	if *every {
		stride = 1
	}
	errors, scratch := make([]float32, span/stride), new(kernels.Scratch)
	buffer, err := acc.Wrap(a, errors)
	require.NoError(t, err)
	for _, part := range []string{"own", "library"} {
		for _, f := range functions {
			firsts := spans(span, f.lo, f.hi, part == "own")
			if f.sweep == nil || firsts == nil {
				continue
			}
			t.Run(part+"/"+f.name, func(t *testing.T) {
				s, most, worst := acctest.Stream(t, a), acctest.Alloc[float32](t, a, 1), float32(0)
				for _, first := range firsts {
					var none acc.Buffer[float64]
					f.sweep(s, acc.Over(len(errors)), buffer, none, none, none, first, uint32(stride))
					kernels.Reduce(s, scratch, most, buffer, kernels.Max)
					if worst = max(worst, acctest.Download(t, s, most)[0]); worst > 2 {
						t.Fatalf("the error at %g is %g", math.Float32frombits(first+uint32(slices.Index(errors, worst)*stride)), worst)
					}
				}
				assert.True(t, part != "own" || worst > 0.4, "rounding alone must show")
				t.Logf("the largest error is %.3f", worst)
			})
		}
	}
}

// spans cuts the bits of all float32s into runs, and returns where those begin that begin within
// lo to hi, or else the others.
func spans(size int, lo, hi float32, within bool) (firsts []uint32) {
	for first := range math.MaxUint32/uint32(size) + 1 {
		bits := first * uint32(size)
		if x := math.Float32frombits(bits); within == (lo <= x && x <= hi) {
			firsts = append(firsts, bits)
		}
	}
	return firsts
}

var special = []float64{0, math.Copysign(0, -1), math.Inf(1), math.Inf(-1), math.NaN(), 1, -1, 0.5, -0.5, 2, -2, 3, -3}

// atEachLevel returns what instance i of evaluate gives at each vector level of this processor.
func atEachLevel(t *testing.T, i int, x, y []float64) (results []suriArgs_evaluate[expOf]) {
	t.Helper()
	all := kernel.All()
	k := all[slices.IndexFunc(all, func(k *kernel.Kernel) bool { return k.Name == suriKernel_evaluate[i].Name })]
	require.NoError(t, k.Ready())
	for level := range executor.BestLevel() + 1 {
		args := suriArgs_evaluate[expOf]{make([]float32, len(x)), make([]float64, len(x)), x, y, 0, 0}
		results = append(results, args)
		l := &kernel.Launch{Kernel: k, Grid: kernel.NewGrid(kernel.PerBlock, 1), Params: make([]uint64, 32)}
		*(*suriArgs_evaluate[expOf])(l.Args()) = args
		var run executor.Run
		require.NoError(t, run.Start(executor.Target{Kind: executor.Native, Level: level}, l))
		run.Exec(0, 1)
		require.NoError(t, run.Err())
	}
	return results
}

func same(a, b float64) bool {
	return math.Float64bits(a) == math.Float64bits(b) || math.IsNaN(a) && math.IsNaN(b)
}

func near(got, want, tolerance float64) bool {
	return same(got, want) || math.Abs(got-want) < tolerance*math.Abs(want)
}

func TestEveryLevelGivesTheBitsOfTheSource(t *testing.T) {
	needNative(t)
	if runtime.GOARCH != "amd64" {
		t.Skip("Go fuses multiplication and addition here")
	}
	random, x, y := rand.New(rand.NewPCG(1, 2)), make([]float64, 3001), make([]float64, 3001)
	for i := range x {
		x[i], y[i] = math.Ldexp(random.Float64()*2-1, random.IntN(10)-3), random.NormFloat64()
	}
	for i, f := range functions {
		for level, got := range atEachLevel(t, i, x, y) {
			for k := range x {
				if f.name == "Pow" && x[k] < 0 {
					continue // the C library's
				}
				a, b := float32(x[k]), float32(y[k])
				single, double := float32(f.double(float64(a), float64(b))), f.double(x[k], y[k])
				if f.single != nil {
					single = f.single(a, b)
				}
				if !same(float64(got.single[k]), float64(single)) || !same(got.double[k], double) {
					t.Fatalf("%s(%v, %v) at level %d is %v and %v, not %v and %v", f.name, x[k], y[k], level, got.single[k], got.double[k], single, double)
				}
			}
		}
	}
}

func TestSpecialValuesGiveWhatTheyDoInGo(t *testing.T) {
	needNative(t)
	var x, y []float64
	for _, a := range slices.Concat(special, []float64{0x1p-140, -0x1p-140, 0x1p127, -0x1p127, 2000, -2000}) {
		for _, b := range special {
			x, y = append(x, a), append(y, b)
		}
	}
	for i, f := range functions {
		for level, got := range atEachLevel(t, i, x, y) {
			for k := range x {
				want := f.inGo(x[k], y[k])
				if !near(got.double[k], want, 1e-13) || !near(float64(got.single[k]), float64(float32(want)), 3e-7) {
					t.Errorf("%s(%v, %v) at level %d is %v and %v, not %v", f.name, x[k], y[k], level, got.single[k], got.double[k], want)
				}
			}
		}
	}
}

func TestConstantExponentsGiveWhatTheyDoInGo(t *testing.T) {
	acctest.Run(t, func(t *testing.T, a acc.Accelerator) {
		s, out := acctest.Stream(t, a), acctest.Alloc[[6]float64](t, a, len(special))
		launchPowers(s, acc.Over(len(special)), out, acctest.Upload(t, s, special))
		for i, got := range acctest.Download(t, s, out) {
			for k, y := range []float64{-1, 0.5, 1, 1.5, 2, 3} {
				assert.True(t, near(got[k], math.Pow(special[i], y), 1e-15), "%v to the power %v is %v", special[i], y, got[k])
			}
		}
	})
}

package stdlib

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"math"
	"math/bits"
	"math/rand/v2"
	"reflect"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// pairs lists each function of this package with the one that it stands for.
var pairs = [][2]any{
	{BitsLeadingZeros8, bits.LeadingZeros8}, {BitsLeadingZeros16, bits.LeadingZeros16}, {BitsLeadingZeros, bits.LeadingZeros},
	{BitsTrailingZeros8, bits.TrailingZeros8}, {BitsTrailingZeros16, bits.TrailingZeros16},
	{BitsTrailingZeros, bits.TrailingZeros}, {BitsOnesCount8, bits.OnesCount8}, {BitsOnesCount16, bits.OnesCount16},
	{BitsOnesCount, bits.OnesCount}, {BitsLen8, bits.Len8}, {BitsLen16, bits.Len16}, {BitsLen32, bits.Len32},
	{BitsLen64, bits.Len64}, {BitsLen, bits.Len}, {BitsRotateLeft8, bits.RotateLeft8}, {BitsRotateLeft16, bits.RotateLeft16},
	{BitsRotateLeft32, bits.RotateLeft32}, {BitsRotateLeft64, bits.RotateLeft64}, {BitsRotateLeft, bits.RotateLeft},
	{BitsReverse8, bits.Reverse8}, {BitsReverse16, bits.Reverse16}, {BitsReverse32, bits.Reverse32},
	{BitsReverse64, bits.Reverse64}, {BitsReverse, bits.Reverse}, {BitsReverseBytes16, bits.ReverseBytes16},
	{BitsReverseBytes32, bits.ReverseBytes32}, {BitsReverseBytes64, bits.ReverseBytes64}, {BitsReverseBytes, bits.ReverseBytes},
	{BitsAdd32, bits.Add32}, {BitsAdd64, bits.Add64}, {BitsAdd, bits.Add}, {BitsSub32, bits.Sub32}, {BitsSub64, bits.Sub64},
	{BitsSub, bits.Sub}, {BitsMul32, bits.Mul32}, {BitsMul64, bits.Mul64}, {BitsMul, bits.Mul}, {BitsDiv32, bits.Div32},
	{BitsDiv64, bits.Div64}, {BitsDiv, bits.Div}, {BitsRem32, bits.Rem32}, {BitsRem64, bits.Rem64}, {BitsRem, bits.Rem},
	{MathNaN, math.NaN}, {MathInf, math.Inf}, {MathIsNaN, math.IsNaN}, {MathIsInf, math.IsInf}, {MathSignbit, math.Signbit},
	{MathMax, math.Max}, {MathMin, math.Min}, {MathDim, math.Dim}, {MathSincos, math.Sincos}, {MathModf, math.Modf},
	{MathFrexp, math.Frexp}, {MathLdexp, math.Ldexp},
	{MathNextafter, math.Nextafter}, {MathNextafter32, math.Nextafter32},
	{ComplexProduct, func(x, y complex128) complex128 { return x * y }},
	{ComplexQuotient, func(x, y complex128) complex128 { return x / y }},
}

func nameOf(f any) string {
	name := runtime.FuncForPC(reflect.ValueOf(f).Pointer()).Name()
	return name[strings.LastIndex(name, ".")+1:]
}

func randomFloat(random *rand.Rand) float64 {
	special := []float64{0, 1, 0.5, 2.5, math.Inf(1), math.NaN(), math.MaxFloat64, math.SmallestNonzeroFloat64, random.Float64(), math.Float64frombits(random.Uint64())}
	return math.Copysign(special[random.IntN(len(special))], random.NormFloat64())
}

func randomArgument(random *rand.Rand, t reflect.Type) reflect.Value {
	word := []uint64{0, 1, math.MaxUint64, random.Uint64(), random.Uint64() >> random.IntN(64), 1 << random.IntN(64)}[random.IntN(6)]
	switch v := reflect.New(t).Elem(); {
	case v.CanFloat():
		return reflect.ValueOf(randomFloat(random)).Convert(t)
	case v.CanComplex():
		return reflect.ValueOf(complex(randomFloat(random), randomFloat(random)))
	case v.CanInt():
		return reflect.ValueOf([]int{int(word), int(word % 2200), -int(word % 2200)}[random.IntN(3)] / 2)
	default:
		return reflect.ValueOf(word).Convert(t)
	}
}

// outcome prints what a call returns, which tells every two floats apart but NaNs, or its panic.
func outcome(f any, args []reflect.Value) (text string) {
	defer func() {
		if p := recover(); p != nil {
			text = strings.TrimPrefix(fmt.Sprint(p), "runtime error: ")
		}
	}()
	return describe(reflect.ValueOf(f).Call(args))
}

func describe(values []reflect.Value) (text string) {
	for _, v := range values {
		text += fmt.Sprint(v, " ")
	}
	return text
}

func TestAgreesWithTheStandardLibrary(t *testing.T) {
	for _, pair := range pairs {
		name, signature := nameOf(pair[0]), reflect.TypeOf(pair[1])
		t.Run(name, func(t *testing.T) {
			if runtime.GOARCH != "amd64" && strings.HasPrefix(name, "Complex") {
				t.Skip("Go fuses multiplication and addition here")
			}
			require.Equal(t, signature, reflect.TypeOf(pair[0]))
			random := rand.New(rand.NewPCG(1, 2))
			for range 3000 {
				var args []reflect.Value
				for param := range signature.Ins() {
					args = append(args, randomArgument(random, param))
				}
				if strings.HasPrefix(name, "BitsAdd") || strings.HasPrefix(name, "BitsSub") { // a carry must be 0 or 1
					args[2] = reflect.ValueOf(args[2].Uint() & 1).Convert(args[2].Type())
				}
				if want, got := outcome(pair[1], args), outcome(pair[0], args); got != want {
					require.Equal(t, want, got, "for %s", describe(args))
				}
			}
		})
	}
}

func TestEveryFunctionIsCompared(t *testing.T) {
	compared := make(map[string]bool)
	for _, pair := range pairs {
		compared[nameOf(pair[0])] = true
	}
	for _, f := range elementary {
		compared[f.name] = true
	}
	for _, name := range ordering {
		compared[name] = true
	}
	names, err := fs.Glob(Source, "*.go")
	require.NoError(t, err)
	require.NotEmpty(t, names)
	for _, name := range names {
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, 0)
		require.NoError(t, err)
		for _, d := range file.Decls {
			if f, ok := d.(*ast.FuncDecl); ok && f.Name.IsExported() {
				assert.True(t, compared[f.Name.Name], f.Name.Name)
			}
		}
	}
}

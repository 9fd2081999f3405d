package differential

import (
	"math"
	"math/rand/v2"
	"reflect"
	"unsafe"
)

var awkwardFloats = []float64{
	0, 0.5, 1, 1.5, 2.5, 0.1, 1 << 24, 1 << 53, 65504, math.Inf(1), math.NaN(),
	math.MaxFloat32, math.SmallestNonzeroFloat32, math.MaxFloat64, math.SmallestNonzeroFloat64,
}

func randomFloat(random *rand.Rand) float64 {
	if random.IntN(3) > 0 {
		return random.NormFloat64() * 100
	}
	return math.Copysign(awkwardFloats[random.IntN(len(awkwardFloats))], random.NormFloat64())
}

// randomWord favours bits that are awkward as an integer or a float of some size.
func randomWord(random *rand.Rand) uint64 {
	switch random.IntN(6) {
	case 0:
		return random.Uint64N(9) - 4
	case 1:
		return 1<<(8<<random.IntN(4)-1) - random.Uint64N(2)
	case 2:
		return math.Float64bits(randomFloat(random))
	case 3:
		return uint64(math.Float32bits(float32(randomFloat(random))))
	default:
		return random.Uint64()
	}
}

func randomWords(random *rand.Rand, n int) []uint64 {
	words := make([]uint64, n)
	for i := range words {
		words[i] = randomWord(random)
	}
	return words
}

// scalars returns the bools, integers and floats in the addressable v, ready to be set.
func scalars(v reflect.Value) (list []reflect.Value) {
	t, address := v.Type(), unsafe.Pointer(v.UnsafeAddr())
	switch v.Kind() {
	case reflect.Struct:
		for i := range v.NumField() {
			if t.Field(i).Name != "_" {
				list = append(list, scalars(v.Field(i))...)
			}
		}
	case reflect.Array:
		for i := range v.Len() {
			list = append(list, scalars(v.Index(i))...)
		}
	case reflect.Complex64:
		return scalars(reflect.ValueOf((*[2]float32)(address)).Elem())
	case reflect.Complex128:
		return scalars(reflect.ValueOf((*[2]float64)(address)).Elem())
	default:
		return []reflect.Value{reflect.NewAt(t, address).Elem()}
	}
	return list
}

func randomValues[R any](random *rand.Rand, n int) []R {
	values := make([]R, n)
	for i := range values {
		for _, v := range scalars(reflect.ValueOf(&values[i]).Elem()) {
			switch {
			case v.CanInt():
				v.SetInt(int64(randomWord(random)))
			case v.CanUint():
				v.SetUint(randomWord(random))
			case v.CanFloat():
				v.SetFloat(randomFloat(random))
			default:
				v.SetBool(random.IntN(2) == 0)
			}
		}
	}
	return values
}

// identical reports whether a and b have the same bits, apart from padding and the payloads of NaNs.
func identical[R any](a, b *R) bool {
	bytes := func(p *R) string { return unsafe.String((*byte)(unsafe.Pointer(p)), unsafe.Sizeof(*p)) }
	if bytes(a) == bytes(b) {
		return true
	}
	others := scalars(reflect.ValueOf(b).Elem())
	for i, v := range scalars(reflect.ValueOf(a).Elem()) {
		same := v.Equal(others[i])
		if v.CanFloat() {
			x, y := v.Float(), others[i].Float()
			same = math.Float64bits(x) == math.Float64bits(y) || math.IsNaN(x) && math.IsNaN(y)
		}
		if !same {
			return false
		}
	}
	return true
}

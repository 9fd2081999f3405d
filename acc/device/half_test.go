package device_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/acctest"
	"github.com/suri/suri/acc/device"
	"github.com/suri/suri/stream"
)

//suri:kernel
func roundTrip(t *device.Thread, x []float32, bits []uint16, brain bool) {
	for i := range t.Grid(len(x)) {
		if brain {
			b := device.ToBFloat16(x[i])
			x[i], bits[i] = b.Float32(), uint16(b)
		} else {
			h := device.ToFloat16(x[i])
			x[i], bits[i] = h.Float32(), uint16(h)
		}
	}
}

// A format is a 16-bit float, described apart from the code under test.
type format struct {
	fraction, bias int
	infinity       uint16
}

// value returns what bits stand for. For infinity that is the next power of two.
func (f format) value(bits uint16) float64 {
	exponent, fraction := int(bits)>>f.fraction, int(bits)%(1<<f.fraction)
	if exponent > 0 {
		fraction += 1 << f.fraction
	}
	return math.Ldexp(float64(fraction), max(exponent, 1)-f.bias-f.fraction)
}

// cases returns every finite value of f, and the numbers at and beside each tie, with their bits.
func (f format) cases() (in []float32, want []uint16) {
	add := func(x float32, bits uint16) { in, want = append(in, x, -x), append(want, bits, bits|1<<15) }
	for bits := range f.infinity {
		tie := float32((f.value(bits) + f.value(bits+1)) / 2)
		add(float32(f.value(bits)), bits)
		add(math.Nextafter32(tie, 0), bits)
		add(tie, bits+bits%2)
		add(math.Nextafter32(tie, math.MaxFloat32), bits+1)
	}
	add(math.MaxFloat32, f.infinity)
	add(float32(math.Inf(1)), f.infinity)
	return in, want
}

func TestHalfFormatsRoundToNearestEven(t *testing.T) {
	everywhere(t, func(t *testing.T, a acc.Accelerator, s stream.Stream) {
		for _, f := range []format{{10, 15, 0x7c00}, {7, 127, 0x7f80}} {
			in, want := f.cases()
			in = append(in, math.Float32frombits(0x7f800001)) // a NaN that rounding could make infinite
			x, bits := acctest.Upload(t, s, in), acctest.Alloc[uint16](t, a, len(in))
			launchRoundTrip(s, acc.Blocks(2), x, bits, f.fraction == 7)
			gotBits, got := acctest.Download(t, s, bits), acctest.Download(t, s, x)
			for i, w := range want {
				back := f.value(w &^ (1 << 15))
				if w&^(1<<15) == f.infinity {
					back = math.Inf(1)
				}
				if gotBits[i] != w || math.Float64bits(float64(got[i])) != math.Float64bits(math.Copysign(back, float64(in[i]))) {
					require.Failf(t, "wrong", "%x became %#x and then %x; want %#x", in[i], gotBits[i], got[i], w)
				}
			}
			require.True(t, device.IsNaN(got[len(want)]))
		}
	})
}

package device

// A Float16 holds the bits of an IEEE 754 half-precision number. It is a storage format: compute
// in float32. Its functions work in host code too.
type Float16 uint16

// The exponent biases of float32 and Float16 differ by 112.
const halfRebias = 112 << 23

// ToFloat16 returns the Float16 nearest to x, and the even one in a tie.
func ToFloat16(x float32) Float16 {
	bits := BitCast[uint32](x)
	magnitude := bits &^ (1 << 31)
	half := (magnitude - halfRebias + 0xfff + magnitude>>13&1) >> 13
	if magnitude < halfRebias+1<<23 {
		// The last place of a float32 near 0.5 is that of a subnormal half, so the sum rounds it.
		half = BitCast[uint32](BitCast[float32](magnitude)+0.5) - 126<<23
	}
	if magnitude >= halfRebias+31<<23 {
		half = 0x7c00
	}
	if magnitude > 0xff<<23 {
		half = 0x7fff
	}
	return Float16(half | bits>>16&0x8000)
}

// Float32 returns the value of h, exactly.
func (h Float16) Float32() float32 {
	exponent := uint32(h) & 0x7c00
	bits := uint32(h)&0x7fff<<13 + halfRebias
	if exponent == 0x7c00 {
		bits += halfRebias
	}
	if exponent == 0 {
		bits = BitCast[uint32](BitCast[float32](bits+1<<23) - 0x1p-14)
	}
	return BitCast[float32](bits | uint32(h)&0x8000<<16)
}

// A BFloat16 holds the upper half of a float32's bits. It is a storage format like [Float16].
type BFloat16 uint16

// ToBFloat16 returns the BFloat16 nearest to x, and the even one in a tie.
func ToBFloat16(x float32) BFloat16 {
	bits := BitCast[uint32](x)
	bits += 0x7fff + bits>>16&1
	if IsNaN(x) {
		bits = 0x7fff << 16
	}
	return BFloat16(bits >> 16)
}

// Float32 returns the value of b, exactly.
func (b BFloat16) Float32() float32 { return BitCast[float32](uint32(b) << 16) }

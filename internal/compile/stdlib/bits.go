package stdlib

import "math/bits"

// mulHigh is an intrinsic.
func mulHigh(x, y uint64) uint64 {
	hi, _ := bits.Mul64(x, y)
	return hi
}

// BitsLeadingZeros8 is bits.LeadingZeros8.
func BitsLeadingZeros8(x uint8) int { return bits.LeadingZeros32(uint32(x)) - 24 }

// BitsLeadingZeros16 is bits.LeadingZeros16.
func BitsLeadingZeros16(x uint16) int { return bits.LeadingZeros32(uint32(x)) - 16 }

// BitsLeadingZeros is bits.LeadingZeros.
func BitsLeadingZeros(x uint) int { return bits.LeadingZeros64(uint64(x)) }

// BitsTrailingZeros8 is bits.TrailingZeros8.
func BitsTrailingZeros8(x uint8) int { return bits.TrailingZeros32(uint32(x) | 1<<8) }

// BitsTrailingZeros16 is bits.TrailingZeros16.
func BitsTrailingZeros16(x uint16) int { return bits.TrailingZeros32(uint32(x) | 1<<16) }

// BitsTrailingZeros is bits.TrailingZeros.
func BitsTrailingZeros(x uint) int { return bits.TrailingZeros64(uint64(x)) }

// BitsOnesCount8 is bits.OnesCount8.
func BitsOnesCount8(x uint8) int { return bits.OnesCount32(uint32(x)) }

// BitsOnesCount16 is bits.OnesCount16.
func BitsOnesCount16(x uint16) int { return bits.OnesCount32(uint32(x)) }

// BitsOnesCount is bits.OnesCount.
func BitsOnesCount(x uint) int { return bits.OnesCount64(uint64(x)) }

// BitsLen8 is bits.Len8.
func BitsLen8(x uint8) int { return 8 - bits.LeadingZeros8(x) }

// BitsLen16 is bits.Len16.
func BitsLen16(x uint16) int { return 16 - bits.LeadingZeros16(x) }

// BitsLen32 is bits.Len32.
func BitsLen32(x uint32) int { return 32 - bits.LeadingZeros32(x) }

// BitsLen64 is bits.Len64.
func BitsLen64(x uint64) int { return 64 - bits.LeadingZeros64(x) }

// BitsLen is bits.Len.
func BitsLen(x uint) int { return 64 - bits.LeadingZeros(x) }

// BitsRotateLeft8 is bits.RotateLeft8.
func BitsRotateLeft8(x uint8, k int) uint8 { return x<<(k&7) | x>>(-k&7) }

// BitsRotateLeft16 is bits.RotateLeft16.
func BitsRotateLeft16(x uint16, k int) uint16 { return x<<(k&15) | x>>(-k&15) }

// BitsRotateLeft32 is bits.RotateLeft32.
func BitsRotateLeft32(x uint32, k int) uint32 { return x<<(k&31) | x>>(-k&31) }

// BitsRotateLeft64 is bits.RotateLeft64.
func BitsRotateLeft64(x uint64, k int) uint64 { return x<<(k&63) | x>>(-k&63) }

// BitsRotateLeft is bits.RotateLeft.
func BitsRotateLeft(x uint, k int) uint { return x<<(k&63) | x>>(-k&63) }

// BitsReverse8 is bits.Reverse8.
func BitsReverse8(x uint8) uint8 { return uint8(bits.Reverse32(uint32(x)) >> 24) }

// BitsReverse16 is bits.Reverse16.
func BitsReverse16(x uint16) uint16 { return uint16(bits.Reverse32(uint32(x)) >> 16) }

// BitsReverse32 is bits.Reverse32.
func BitsReverse32(x uint32) uint32 {
	for width, mask := 4, uint32(0x0f0f0f0f); width > 0; width, mask = width/2, mask^mask<<(width/2) {
		x = x&mask<<width | x>>width&mask
	}
	return bits.ReverseBytes32(x)
}

// BitsReverse64 is bits.Reverse64.
func BitsReverse64(x uint64) uint64 {
	return uint64(bits.Reverse32(uint32(x)))<<32 | uint64(bits.Reverse32(uint32(x>>32)))
}

// BitsReverse is bits.Reverse.
func BitsReverse(x uint) uint { return uint(bits.Reverse64(uint64(x))) }

// BitsReverseBytes16 is bits.ReverseBytes16.
func BitsReverseBytes16(x uint16) uint16 { return bits.RotateLeft16(x, 8) }

// BitsReverseBytes32 is bits.ReverseBytes32.
func BitsReverseBytes32(x uint32) uint32 { return x<<24 | x&0xff00<<8 | x>>8&0xff00 | x>>24 }

// BitsReverseBytes64 is bits.ReverseBytes64.
func BitsReverseBytes64(x uint64) uint64 {
	return uint64(bits.ReverseBytes32(uint32(x)))<<32 | uint64(bits.ReverseBytes32(uint32(x>>32)))
}

// BitsReverseBytes is bits.ReverseBytes.
func BitsReverseBytes(x uint) uint { return uint(bits.ReverseBytes64(uint64(x))) }

type word interface{ uint | uint32 | uint64 }

func add[T word](x, y, carry T) (sum, carryOut T) {
	sum = x + y + carry
	if x+y < x || sum < carry {
		carryOut = 1
	}
	return sum, carryOut
}

func sub[T word](x, y, borrow T) (diff, borrowOut T) {
	if x < y || x-y < borrow {
		borrowOut = 1
	}
	return x - y - borrow, borrowOut
}

// div divides the two words hi, lo by y, a bit at a time.
func div[T word](hi, lo, y T, width int) (quo, rem T) {
	if hi/y != 0 {
		panic("integer overflow")
	}
	for range width {
		spills := hi>>(width-1) != 0
		hi, lo = hi<<1|lo>>(width-1), lo<<1
		if spills || hi >= y {
			hi, lo = hi-y, lo|1
		}
	}
	return lo, hi
}

// BitsAdd32 is bits.Add32.
func BitsAdd32(x, y, carry uint32) (sum, carryOut uint32) { return add(x, y, carry) }

// BitsAdd64 is bits.Add64.
func BitsAdd64(x, y, carry uint64) (sum, carryOut uint64) { return add(x, y, carry) }

// BitsAdd is bits.Add.
func BitsAdd(x, y, carry uint) (sum, carryOut uint) { return add(x, y, carry) }

// BitsSub32 is bits.Sub32.
func BitsSub32(x, y, borrow uint32) (diff, borrowOut uint32) { return sub(x, y, borrow) }

// BitsSub64 is bits.Sub64.
func BitsSub64(x, y, borrow uint64) (diff, borrowOut uint64) { return sub(x, y, borrow) }

// BitsSub is bits.Sub.
func BitsSub(x, y, borrow uint) (diff, borrowOut uint) { return sub(x, y, borrow) }

// BitsMul32 is bits.Mul32.
func BitsMul32(x, y uint32) (hi, lo uint32) { return uint32(uint64(x) * uint64(y) >> 32), x * y }

// BitsMul64 is bits.Mul64.
func BitsMul64(x, y uint64) (hi, lo uint64) { return mulHigh(x, y), x * y }

// BitsMul is bits.Mul.
func BitsMul(x, y uint) (hi, lo uint) { return uint(mulHigh(uint64(x), uint64(y))), x * y }

// BitsDiv32 is bits.Div32.
func BitsDiv32(hi, lo, y uint32) (quo, rem uint32) { return div(hi, lo, y, 32) }

// BitsDiv64 is bits.Div64.
func BitsDiv64(hi, lo, y uint64) (quo, rem uint64) { return div(hi, lo, y, 64) }

// BitsDiv is bits.Div.
func BitsDiv(hi, lo, y uint) (quo, rem uint) { return div(hi, lo, y, 64) }

func rem[T word](hi, lo, y T, width int) T {
	_, r := div(hi%y, lo, y, width)
	return r
}

// BitsRem32 is bits.Rem32.
func BitsRem32(hi, lo, y uint32) uint32 { return rem(hi, lo, y, 32) }

// BitsRem64 is bits.Rem64.
func BitsRem64(hi, lo, y uint64) uint64 { return rem(hi, lo, y, 64) }

// BitsRem is bits.Rem.
func BitsRem(hi, lo, y uint) uint { return rem(hi, lo, y, 64) }

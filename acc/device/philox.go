package device

// Philox returns 128 random bits for a counter and a key: Philox4x32-10, from Salmon, Moraes, Dror
// and Shaw, "Parallel Random Numbers: As Easy as 1, 2, 3" (2011). It has no state, so a kernel
// that makes the counter from an item's index gets the same numbers on every back end. It works
// in host code too, and is not for secrets.
func Philox(counter [4]uint32, key [2]uint32) [4]uint32 {
	a, b, c, d := counter[0], counter[1], counter[2], counter[3]
	k0, k1 := key[0], key[1]
	for range 10 {
		p, q := uint64(a)*0xd2511f53, uint64(c)*0xcd9e8d57
		a, b, c, d = uint32(q>>32)^b^k0, uint32(q), uint32(p>>32)^d^k1, uint32(p)
		k0, k1 = k0+0x9e3779b9, k1+0xbb67ae85
	}
	return [4]uint32{a, b, c, d}
}

// Uniform turns 32 random bits into a number in [0, 1), a multiple of 2⁻²⁴.
func Uniform(bits uint32) float32 { return float32(int32(bits>>8)) * 0x1p-24 }

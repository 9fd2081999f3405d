package order

import "unsafe"

// Masks say how to read a key so that it compares as an unsigned number.
type Masks struct {
	Flip         uint64 // bits to invert in every key
	FlipNegative uint64 // further bits to invert if the top one is set; only floats have any
}

// Of returns the masks for keys of type K. Floats follow IEEE 754's total order.
func Of[K int32 | uint32 | int64 | uint64 | float32 | float64](descending bool) (m Masks) {
	one := K(1)
	top := uint64(1) << (8*unsafe.Sizeof(one) - 1)
	if -one < 0 {
		m.Flip = top
	}
	if one/2 != 0 {
		m.FlipNegative = top - 1
	}
	if descending {
		m.Flip = ^m.Flip
	}
	return m
}

// Encode returns the word that stands for a key with these bits.
func Encode[W uint32 | uint64](m Masks, key W) W { return turnNegative(m, key) ^ W(m.Flip) }

// Decode undoes Encode.
func Decode[W uint32 | uint64](m Masks, word W) W { return turnNegative(m, word^W(m.Flip)) }

func turnNegative[W uint32 | uint64](m Masks, key W) W {
	return key ^ -(key>>(8*unsafe.Sizeof(key)-1))&W(m.FlipNegative)
}

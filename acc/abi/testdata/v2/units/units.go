// Package units is part of the fixture in the folder above it.
package units

// Factor is what Scaled multiplies by.
const Factor = 3

// Scaled returns x times Factor.
func Scaled[T int32 | float64](x T) T { return x * Factor }

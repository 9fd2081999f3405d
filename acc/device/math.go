package device

import "math"

// IsNaN reports whether x is not a number.
func IsNaN[T Number](x T) bool { return x != x } //nolint:gocritic // only NaN differs from itself

// Abs returns the magnitude of x. Like the other functions here that have a namesake in package
// math, it works in the precision of its argument, which on a GPU is much faster for float32.
// docs/library.md gives their error bounds.
func Abs[T Float](x T) T { return T(math.Abs(float64(x))) }

// Floor returns the greatest whole number that is at most x.
func Floor[T Float](x T) T { return T(math.Floor(float64(x))) }

// Ceil returns the least whole number that is at least x.
func Ceil[T Float](x T) T { return T(math.Ceil(float64(x))) }

// Trunc returns x without its fraction.
func Trunc[T Float](x T) T { return T(math.Trunc(float64(x))) }

// Round returns the nearest whole number, and the one further from zero in a tie.
func Round[T Float](x T) T { return T(math.Round(float64(x))) }

// Sqrt returns the square root of x, correctly rounded.
func Sqrt[T Float](x T) T { return T(math.Sqrt(float64(x))) }

// Rsqrt returns 1 / Sqrt(x). In a fastmath kernel a GPU approximates it in one instruction.
func Rsqrt[T Float](x T) T { return 1 / Sqrt(x) }

// Exp returns e to the power x.
func Exp[T Float](x T) T { return T(math.Exp(float64(x))) }

// Exp2 returns 2 to the power x.
func Exp2[T Float](x T) T { return T(math.Exp2(float64(x))) }

// Log returns the natural logarithm of x.
func Log[T Float](x T) T { return T(math.Log(float64(x))) }

// Log2 returns the binary logarithm of x.
func Log2[T Float](x T) T { return T(math.Log2(float64(x))) }

// Pow returns x to the power y.
func Pow[T Float](x, y T) T { return T(math.Pow(float64(x), float64(y))) }

// Sin returns the sine of x radians.
func Sin[T Float](x T) T { return T(math.Sin(float64(x))) }

// Cos returns the cosine of x radians.
func Cos[T Float](x T) T { return T(math.Cos(float64(x))) }

// Tanh returns the hyperbolic tangent of x.
func Tanh[T Float](x T) T { return T(math.Tanh(float64(x))) }

// Atan2 returns the angle of the point (x, y), in radians.
func Atan2[T Float](y, x T) T { return T(math.Atan2(float64(y), float64(x))) }

// Erf returns the error function of x.
func Erf[T Float](x T) T { return T(math.Erf(float64(x))) }

package stdlib

import "embed"

// Source holds the files that the compiler reads.
//
//go:embed bits.go complex.go slices.go sort.go math.go float.go exp.go log.go pow.go trig.go erf.go
var Source embed.FS

package stdlib

import "embed"

// Source holds the files that the compiler reads.
//
//go:embed bits.go cmplx.go math.go float.go exp.go log.go pow.go trig.go erf.go
var Source embed.FS

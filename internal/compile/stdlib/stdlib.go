package stdlib

import "embed"

// Source holds the files that the compiler reads.
//
//go:embed bits.go cmplx.go math.go
var Source embed.FS

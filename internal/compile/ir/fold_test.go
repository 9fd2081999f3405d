package ir

import (
	"testing"

	"github.com/stretchr/testify/require"
)

// C lets a compiler assume that a float fits the type to which it is converted. With clang on arm64,
// a uint8 made straight from 1e6 then indexes far beyond 256 elements.
func TestFloatBecomesANarrowIntegerByWayOfInt32(t *testing.T) {
	x := (&Var{Name: "x", Type: F32}).Expr()
	for _, narrow := range []*Type{I8, U8, I16, U16} {
		e := Cast(narrow, x)
		require.Same(t, narrow, e.Type)
		require.True(t, Equal(Cast(I32, x), e.Args[0]), narrow.Name)
	}
}

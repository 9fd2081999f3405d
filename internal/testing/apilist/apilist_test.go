package apilist_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/suri/suri/internal/testing/apilist"
)

const library = `package p
const Most = 8
type Open interface{ Get(key int) }
type Sealed interface{ Put(); seal() }
type Number interface{ int | uint }
type Box[T Number] struct{ Size int; hidden }
type hidden struct{ Promoted bool }
func (Box[T]) Len() int
func New(sizes ...int) *result
type result struct{ Count int }
type Option func(*config)
type config struct{ level int }
`

func list(t *testing.T, source string) []string {
	t.Helper()
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, "p.go", source, 0)
	require.NoError(t, err)
	p, err := (&types.Config{IgnoreFuncBodies: true}).Check("p", fset, []*ast.File{file}, nil)
	require.NoError(t, err)
	return apilist.Of([]*types.Package{p})
}

func TestOnlyABreakingChangeTakesALineAway(t *testing.T) {
	before := list(t, library)
	for _, c := range []struct {
		from, to string
		breaks   bool
	}{
		{"Most = 8", "Most = 9", true},
		{"Get(key int)", "Get(key int); Len() int", true},
		{"int | uint", "int", true},
		{"Size int", "Size int64", true},
		{"Size int", "Size int; rows []int", true},
		{"Promoted bool", "promoted bool", true},
		{"(Box[T]) Len", "(*Box[T]) Len", true},
		{"sizes ...int", "sizes []int", true},
		{"Count int", "Total int", true},
		{"Get(key int)", "Get(id int)", false},
		{"Put();", "Put(); Len() int;", false},
		{"Size int", "Size, Room int", false},
		{"config", "settings", false},
	} {
		require.Contains(t, library, c.from)
		after := list(t, strings.ReplaceAll(library, c.from, c.to))
		lost := slices.ContainsFunc(before, func(fact string) bool { return !slices.Contains(after, fact) })
		assert.Equal(t, c.breaks, lost, "%s to %s", c.from, c.to)
	}
}

package fingerprint

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func hashes(src string) (list []uint64) {
	for _, d := range Decls([]byte("package p\n" + src))[1:] {
		list = append(list, d.Hash)
	}
	return list
}

func TestEachImportIsADeclaration(t *testing.T) {
	apart := hashes("import \"a\"\nimport b \"b\"\nvar x int\n")
	require.Len(t, apart, 3)
	require.Equal(t, apart, hashes("import (\n\"a\" // first\n\nb \"b\"\n)\nvar x int\n"))
	require.Equal(t, apart, hashes(`import (); import ("a"; b "b"); var x int`))
	require.NotEqual(t, apart[1], hashes(`import b "c"`)[0])
	require.NotEqual(t, apart[1], hashes(`import c "b"`)[0])
}

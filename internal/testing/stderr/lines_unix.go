//go:build unix

package stderr

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// Lines returns the lines that reach standard error while f runs. Go's println ignores os.Stderr.
func Lines(t *testing.T, f func()) []string {
	t.Helper()
	file, err := os.Create(filepath.Join(t.TempDir(), "stderr"))
	require.NoError(t, err)
	defer file.Close()
	saved, err := unix.Dup(unix.Stderr)
	require.NoError(t, err)
	defer unix.Close(saved)
	defer func() { require.NoError(t, unix.Dup2(saved, unix.Stderr)) }()
	require.NoError(t, unix.Dup2(int(file.Fd()), unix.Stderr))
	f()
	text, err := os.ReadFile(file.Name())
	require.NoError(t, err)
	lines := strings.Split(string(text), "\n")
	require.Empty(t, lines[len(lines)-1], "the last line is not whole")
	return lines[:len(lines)-1]
}

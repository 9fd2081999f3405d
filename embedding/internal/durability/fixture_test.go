package durability

import (
	"os"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/stretchr/testify/require"

	"github.com/suri/suri/embedding"
	"github.com/suri/suri/embedding/internal/npy"
)

// TestFixture opens tables that the first release of format 1 trained for two steps, which left
// most rows to their initial values. Beside the store are the contents that it read then. The
// fixture must never be regenerated: a new format gets a new one beside it.
func TestFixture(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS("testdata/v1")))
	want, err := os.ReadFile("testdata/v1-contents.npy")
	require.NoError(t, err)

	a, st := accelerator(t), openPebble(t, vfs.Default, dir)
	commit, err := embedding.ReadCommit(st)
	require.NoError(t, err)
	require.Equal(t, embedding.Adam, commit.Config.Optimizer.Method)
	require.InDelta(t, 0.1, commit.Config.Optimizer.LearningRate, 1e-7)
	tables := mustOpen(t, a, placements[2].of(model(st)))
	require.EqualValues(t, 2, tables.Step())
	require.Equal(t, "2", string(tables.Committed()))
	got := contents(t, tables)
	require.Equal(t, want, npy.AppendValues(npy.AppendHeader(nil, 1, len(got)), got))
	require.NoError(t, train(t.Context(), a, tables, 4, nothing))
}

package durability

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/acctest"
	"github.com/suri/suri/acc/cpu"
	"github.com/suri/suri/embedding"
	"github.com/suri/suri/embedding/store"
	"github.com/suri/suri/embedding/store/disk"
	"github.com/suri/suri/embedding/store/pebble"
	"github.com/suri/suri/embedding/store/valkey"
	"github.com/suri/suri/internal/testing/valkeytest"
)

// TestReopenOnAnotherBackEnd passes a model from the CPU to each back end and back.
func TestReopenOnAnotherBackEnd(t *testing.T) {
	home, err := cpu.Open()
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, home.Close()) })
	acctest.Run(t, func(t *testing.T, a acc.Accelerator) {
		disk := vfs.NewMem()
		var saved []float32
		for i, a := range []acc.Accelerator{home, a, home} {
			st := openPebble(t, disk, "store")
			tables := mustOpen(t, a, placements[(i+2)%3].of(model(st)))
			if saved != nil {
				require.Equal(t, saved, contents(t, tables))
			}
			require.NoError(t, train(t.Context(), a, tables, int64(i+1)*commitEvery, nothing))
			require.NotEqual(t, saved, contents(t, tables))
			saved = contents(t, tables)
			require.NoError(t, tables.Close())
			require.NoError(t, st.Close())
		}
	})
}

func TestMoveBetweenStores(t *testing.T) {
	valkeytest.Need(t)
	server, err := valkeytest.Start(t.TempDir())
	require.NoError(t, err)
	t.Cleanup(server.Kill)
	remote, err := valkey.Open(t.Context(), server.URL())
	require.NoError(t, err)
	t.Cleanup(func() { remote.Close() })

	a := accelerator(t)
	local, err := disk.Open(t.TempDir())
	require.NoError(t, err)
	t.Cleanup(func() { local.Close() })
	stores := []store.Store{store.NewMemory(), remote, openPebble(t, vfs.NewMem(), "store"), local}
	for i, st := range stores {
		if i > 0 {
			require.NoError(t, store.Copy(t.Context(), st, stores[i-1]))
		}
		tables, last := mustOpen(t, a, placements[i%len(placements)].of(model(st))), int64(i+1)*2*commitEvery
		require.NoError(t, train(t.Context(), a, tables, last, nothing))
		require.Equal(t, unbroken(t, a, last), contents(t, tables))
	}
}

func TestOtherSettingsAreRefused(t *testing.T) {
	a, st := accelerator(t), openPebble(t, vfs.NewMem(), "store")
	require.NoError(t, train(t.Context(), a, mustOpen(t, a, model(st)), commitEvery, nothing))
	for want, change := range map[string]func(*embedding.Config){
		"width 6, not 8": func(c *embedding.Config) { c.Tables[0].Width, c.Tables[1].Width = 8, 8 },
		"300 rows":       func(c *embedding.Config) { c.Tables[1].Rows-- },
		"2 tables":       func(c *embedding.Config) { c.Tables = c.Tables[:1] },
		"optimizer":      func(c *embedding.Config) { c.Optimizer.Method = embedding.SGD },
		"float16":        func(c *embedding.Config) { c.Precision = embedding.Float32 },
		"seed":           func(c *embedding.Config) { c.Seed++ },
	} {
		cfg := model(st)
		change(&cfg)
		_, err := embedding.Open(t.Context(), a, cfg)
		require.ErrorIs(t, err, store.ErrMismatch)
		require.ErrorContains(t, err, want)
	}
	require.Equal(t, unbroken(t, a, commitEvery), contents(t, mustOpen(t, a, model(st))))
}

const folderVariable = "SURI_TEST_CHECKPOINT_FOLDER"

// TestCheckpointInAnotherProcess trains on while a copy of the test reads a checkpoint.
func TestCheckpointInAnotherProcess(t *testing.T) {
	if dir := os.Getenv(folderVariable); dir != "" {
		readCheckpoint(t, dir)
		return
	}
	a, dir := accelerator(t), t.TempDir()
	st := openPebble(t, vfs.Default, filepath.Join(dir, "live"))
	tables := mustOpen(t, a, placements[0].of(model(st)))
	require.NoError(t, train(t.Context(), a, tables, 4, nothing))
	var want bytes.Buffer
	require.NoError(t, tables.ExportNPY(t.Context(), &want, 1, 0, tableRows))
	require.NoError(t, st.Checkpoint(t.Context(), filepath.Join(dir, "saved")))
	require.NoError(t, train(t.Context(), a, tables, 12, nothing))

	var training errgroup.Group
	training.Go(func() error { return train(t.Context(), a, tables, 30, nothing) })
	reader := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$", "-test.timeout=5m")
	reader.Env = append(os.Environ(), folderVariable+"="+dir)
	output, err := reader.CombinedOutput()
	require.NoError(t, training.Wait())
	require.NoError(t, err, "%s", output)

	got, err := os.ReadFile(filepath.Join(dir, "weights.npy"))
	require.NoError(t, err)
	require.Equal(t, want.Bytes(), got)
	require.Equal(t, unbroken(t, a, 30), contents(t, tables))
}

func readCheckpoint(t *testing.T, dir string) {
	_, err := pebble.Open(filepath.Join(dir, "live"))
	require.ErrorIs(t, err, store.ErrLocked)

	a, st := accelerator(t), openPebble(t, vfs.Default, filepath.Join(dir, "saved"), pebble.ReadOnly())
	commit, err := embedding.ReadCommit(st)
	require.NoError(t, err)
	require.EqualValues(t, 4, commit.Step)
	commit.Config.Store = st
	tables := mustOpen(t, a, placements[2].of(commit.Config))

	// Evaluation evicts, and must write nothing.
	s := acctest.Stream(t, a)
	out := acctest.Alloc[float32](t, a, batchIDs*width)
	for step := range int64(10) {
		require.NoError(t, tables.Lookup(s, out, embedding.Batch{IDs: acctest.Upload(t, s, batch(step))}))
	}
	require.NoError(t, s.Sync(t.Context()))

	var weights bytes.Buffer
	require.NoError(t, tables.ExportNPY(t.Context(), &weights, 1, 0, tableRows))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "weights.npy"), weights.Bytes(), 0o600))
	require.ErrorIs(t, tables.Commit(t.Context(), nil), store.ErrReadOnly)
}

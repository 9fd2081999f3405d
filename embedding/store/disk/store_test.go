package disk

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/suri/suri/embedding/store"
	"github.com/suri/suri/embedding/store/disk/internal/files/simulated"
	"github.com/suri/suri/embedding/store/pebble"
	"github.com/suri/suri/embedding/store/storetest"
)

func TestMain(m *testing.M) {
	if orders := os.Getenv(victimVariable); orders != "" {
		beVictim(orders)
	}
	goleak.VerifyTestMain(m)
}

func TestConformance(t *testing.T) {
	storetest.Run(t, func(t *testing.T) storetest.Opener {
		dir := t.TempDir()
		return func() (store.Store, error) { return Open(dir) }
	})
}

// The simulated folder maps no file, as on Windows.
func TestConformanceWhileReclaiming(t *testing.T) {
	storetest.Run(t, func(*testing.T) storetest.Opener {
		folder := simulated.New()
		return func() (store.Store, error) { return openIn(folder, "store", small) }
	})
}

// TestRandomOperations does the same to a store and to one in memory.
func TestRandomOperations(t *testing.T) {
	for seed := range uint64(effort(2, 1)) {
		ctx, dir, random := t.Context(), t.TempDir(), rand.New(rand.NewPCG(seed, 1))
		s, want, reclaimed := mustOpenDir(t, dir, small), store.NewMemory(), false
		type kept struct {
			db   store.Database
			dump string
		}
		var readers []kept
		for i := range 400 {
			width, keys := 1+20*random.IntN(3), make([]store.Key, random.IntN(1<<random.IntN(9)))
			for i := range keys { // a key always has one width
				keys[i] = store.Key{Table: uint32(width), ID: random.Int64N(1<<random.IntN(10)) * (1 + int64(seed)*0x1234_5678_9ABC_DEF1)}
			}
			rows, found := make([]byte, len(keys)*width), make([]bool, len(keys))
			for i := range rows {
				rows[i] = byte(random.Uint32())
			}
			switch op := random.IntN(100); {
			case op < 50:
				require.NoError(t, s.SetRows(ctx, keys, rows))
				require.NoError(t, want.SetRows(ctx, keys, rows))
			case op < 60:
				require.NoError(t, s.DeleteRows(ctx, keys))
				require.NoError(t, want.DeleteRows(ctx, keys))
			case op < 85:
				wantRows, wantFound := bytes.Clone(rows), make([]bool, len(keys))
				require.NoError(t, s.GetRows(ctx, keys, rows, found))
				require.NoError(t, want.GetRows(ctx, keys, wantRows, wantFound))
				require.Equal(t, wantFound, found)
				require.Equal(t, wantRows, rows)
			case op < 88:
				require.Equal(t, dump(t, want), dump(t, s))
			case op < 94:
				require.NoError(t, s.Commit(ctx, fmt.Append(nil, i)))
				require.NoError(t, want.Commit(ctx, fmt.Append(nil, i)))
			case op < 96:
				snapshot, err := s.Snapshot(ctx)
				require.NoError(t, err)
				readers = append(readers, kept{snapshot, dump(t, want.Reopen())})
			case op < 98:
				saved := filepath.Join(t.TempDir(), "saved")
				require.NoError(t, s.Checkpoint(ctx, saved))
				readers = append(readers, kept{mustOpenDir(t, saved, small), dump(t, want.Reopen())})
			default:
				require.NoError(t, s.Close())
				s, want = mustOpenDir(t, dir, small), want.Reopen()
			}
			reclaimed = reclaimed || len(compacted(s)) > 0
		}
		require.True(t, reclaimed)
		require.Equal(t, dump(t, want), dump(t, s))
		for _, r := range readers {
			require.Equal(t, r.dump, dump(t, r.db))
			require.NoError(t, r.db.Close())
		}
	}
}

func TestBadArguments(t *testing.T) {
	_, err := Open("")
	require.ErrorIs(t, err, store.ErrArgument)
	_, err = Open(t.TempDir(), Option{}, WithMemory(1000))
	require.ErrorIs(t, err, store.ErrArgument)
}

func TestNotAStore(t *testing.T) {
	dir := t.TempDir()
	notes := filepath.Join(dir, "notes.txt")
	require.NoError(t, os.WriteFile(notes, []byte("mine"), 0o600))
	_, err := Open(dir)
	require.ErrorIs(t, err, store.ErrNotStore)
	require.ErrorContains(t, err, "notes.txt")
	_, err = Open(notes)
	require.ErrorIs(t, err, store.ErrNotStore)
	_, err = Open(filepath.Join(dir, "missing"), ReadOnly())
	require.ErrorIs(t, err, store.ErrNotStore)
	_, err = Open(t.TempDir(), ReadOnly())
	require.ErrorIs(t, err, store.ErrNotStore)
	require.Equal(t, map[string][]byte{"notes.txt": []byte("mine")}, contents(t, dir))
}

func TestEachKindNamesTheOther(t *testing.T) {
	ours, theirs := copyOfFixture(t), t.TempDir()
	_, err := pebble.Open(ours)
	require.ErrorIs(t, err, store.ErrNotStore)
	require.ErrorContains(t, err, "disk.Open")
	require.Equal(t, contents(t, fixture), contents(t, ours))

	other, err := pebble.Open(theirs)
	require.NoError(t, err)
	require.NoError(t, store.Copy(t.Context(), other, mustOpenDir(t, ours, small.forReading())))
	require.NoError(t, other.Close())
	before := contents(t, theirs)
	for _, opt := range []Option{{}, ReadOnly()} {
		_, err = Open(theirs, opt)
		require.ErrorIs(t, err, ErrPebble)
		require.ErrorIs(t, err, store.ErrNotStore)
		require.ErrorContains(t, err, "pebble.Open")
	}
	require.Equal(t, before, contents(t, theirs))

	other, err = pebble.Open(theirs, pebble.ReadOnly())
	require.NoError(t, err)
	defer other.Close()
	back := mustOpenDir(t, t.TempDir(), small)
	require.NoError(t, store.Copy(t.Context(), back, other))
	require.Equal(t, fixtureStep, mustReadStep(t, back))
}

func TestStoreHoldsItsFolder(t *testing.T) {
	top := t.TempDir()
	t.Chdir(top)
	require.NoError(t, os.MkdirAll("a", 0o755))
	require.NoError(t, os.Symlink("a", "current"))
	s, other := mustOpenDir(t, "current/deep/model", small), mustOpenDir(t, "b/deep/model", small)
	commitSteps(t, other, 1, 1)
	require.NoError(t, other.Close())
	before := contents(t, "b/deep/model")

	require.NoError(t, os.Rename("a", "moved"))
	require.NoError(t, os.Symlink("b", "a"))
	t.Chdir("b")
	_, err := Open("../moved/deep/model")
	require.ErrorIs(t, err, store.ErrLocked)
	commitSteps(t, s, 1, 5)
	require.NoError(t, s.Checkpoint(t.Context(), "saved"))
	require.NoError(t, s.Close())
	require.Equal(t, before, contents(t, "deep/model"))
	require.Equal(t, 5, mustReadStep(t, mustOpenDir(t, "../moved/deep/model", small)))
	require.Equal(t, 5, mustReadStep(t, mustOpenDir(t, "saved", small)))
}

func TestCheckpoint(t *testing.T) {
	live, saved := t.TempDir(), filepath.Join(t.TempDir(), "new", "saved")
	s := mustOpenDir(t, live, options{memory: minMemory, unit: defaultUnit})
	commitSteps(t, s, 1, 2)
	require.NoError(t, applyStep(t.Context(), s, 3))
	require.NoError(t, s.Checkpoint(t.Context(), saved))
	require.ErrorIs(t, s.Checkpoint(t.Context(), saved), fs.ErrExist)
	require.ErrorIs(t, s.Checkpoint(t.Context(), ""), store.ErrArgument)
	for name := range contents(t, saved) {
		original, err := os.Stat(filepath.Join(live, name))
		require.NoError(t, err)
		link, err := os.Stat(filepath.Join(saved, name))
		require.NoError(t, err)
		require.Equal(t, name != manifestFile, os.SameFile(original, link), name)
	}

	// Both go on, although the original still appends to files that they share.
	fork := mustOpenDir(t, saved, small)
	commitSteps(t, s, 3, 8)
	require.Equal(t, 2, mustReadStep(t, fork))
	commitSteps(t, fork, 3, 6)
	require.Equal(t, 6, mustReadStep(t, mustOpenDir(t, saved, small.forReading())))
	require.Equal(t, 8, mustReadStep(t, mustOpenDir(t, live, small.forReading())))
}

// cancelledLater is a context that is cancelled once it has been asked.
type cancelledLater struct {
	context.Context
	asked *bool
}

func (c cancelledLater) Err() (err error) {
	if *c.asked {
		err = context.Canceled
	}
	*c.asked = true
	return err
}

func TestFailedCheckpointLeavesNothing(t *testing.T) {
	s, saved := mustOpenDir(t, copyOfFixture(t), small), filepath.Join(t.TempDir(), "saved")
	require.ErrorIs(t, s.Checkpoint(cancelledLater{t.Context(), new(bool)}, saved), context.Canceled)
	require.NoDirExists(t, saved)
	require.Equal(t, fixtureStep, mustReadStep(t, s))
}

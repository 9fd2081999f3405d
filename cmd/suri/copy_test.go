package main

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/suri/suri/embedding/store/disk"
	"github.com/suri/suri/embedding/store/pebble"
	"github.com/suri/suri/internal/testing/valkeytest"
)

func emptyPebbleFolder(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	st, err := pebble.Open(dir)
	require.NoError(t, err)
	require.NoError(t, st.Close())
	return dir
}

func isPebble(t *testing.T, dir string) bool {
	t.Helper()
	st, err := disk.Open(dir, disk.ReadOnly())
	if err != nil {
		require.ErrorIs(t, err, disk.ErrPebble)
		return true
	}
	require.NoError(t, st.Close())
	return false
}

func copied(t *testing.T, args ...string) {
	t.Helper()
	got := suri(t, "", append([]string{"copy"}, args...)...)
	require.Equal(t, exitOK, got.status, got.stderr)
}

func TestTheFirstReleasesModelTrainsOnInEitherFormat(t *testing.T) {
	resume := func(dir, epochs string) summary {
		return trained(t, "", append(strings.Fields("train --json --dim 3 --batch 16 --lr 0.3 --resume"), firstRatings, "--store", dir, "--epochs", epochs)...)
	}
	original, converted, back := copyOfFirstModel(t), filepath.Join(t.TempDir(), "new"), t.TempDir()
	before := snapshot(t, original)
	copied(t, original, converted)
	copied(t, converted, back, "--pebble")
	assert.Equal(t, before, snapshot(t, original))

	var checksums []string
	for _, dir := range []string{original, converted, back} {
		assert.Equal(t, "23cfbecacdce4463e8bd2c54ae4aeb6d", resume(dir, "2").Checksum, "as that release printed it")
		s := resume(dir, "4")
		assert.Equal(t, 2, s.ResumedEpoch)
		assert.Equal(t, dir != converted, isPebble(t, dir))
		checksums = append(checksums, s.Checksum)
	}
	assert.Equal(t, []string{checksums[0], checksums[0], checksums[0]}, checksums)
}

func TestNewFoldersHaveTheDiskFormatAndTheSameResult(t *testing.T) {
	file, fresh, old := smallRatings(1), t.TempDir(), emptyPebbleFolder(t)
	assert.Equal(t, trained(t, file, smallRun("--store", old)...).Checksum, trained(t, file, smallRun("--store", fresh)...).Checksum)
	assert.False(t, isPebble(t, fresh))
	assert.True(t, isPebble(t, old))
}

func TestAModelIsTheSameOnValkey(t *testing.T) {
	valkeytest.Need(t)
	server, err := valkeytest.Start(t.TempDir())
	require.NoError(t, err)
	t.Cleanup(server.Kill)
	file, dir, back := smallRatings(1), t.TempDir(), t.TempDir()
	recommend := func(store string) outcome { return suri(t, file, "recommend", "-", "--user", "u3", "--store", store) }
	assert.Contains(t, recommend(server.URL()).stderr, "not a store")

	trained(t, file, smallRun("--store", dir)...)
	copied(t, dir, server.URL())
	writer, err := location(server.URL()).open(t.Context())
	require.NoError(t, err)
	want := recommend(dir)
	require.Equal(t, exitOK, want.status, want.stderr)
	assert.Equal(t, want, recommend(server.URL()), "beside a writer")
	copied(t, server.URL(), back)
	require.NoError(t, writer.Close())

	unbroken := trained(t, file, smallRun("--epochs", "3")...)
	for _, store := range []string{server.URL(), back} {
		s := trained(t, file, smallRun("--epochs", "3", "--store", store, "--resume")...)
		assert.Equal(t, 2, s.ResumedEpoch)
		assert.Equal(t, unbroken.Checksum, s.Checksum)
	}
}

func TestCopyRefusesBadInputAndChangesNothing(t *testing.T) {
	dir := t.TempDir()
	copied(t, firstModel, filepath.Join(dir, "old"), "--pebble")
	copied(t, firstModel, filepath.Join(dir, "model"))
	untrained := emptyPebbleFolder(t)
	before := snapshot(t, dir)

	for _, c := range []struct {
		args   string
		status int
		want   string
	}{
		{"DIR/old DIR/model", exitFailure, "model already holds data"},
		{"DIR/model DIR/old", exitFailure, "old already holds data"},
		{"DIR/model DIR/model", exitFailure, "already holds data"},
		{"DIR/none DIR/new", exitFailure, "not a store"},
		{"DIR/model DIR", exitFailure, "not a store"},
		{"UNTRAINED DIR/new", exitFailure, "no commit to copy"},
		{"DIR/model ftp://ann:secret@127.0.0.1", exitFailure, "valkey://"},
		{"DIR/model", exitUsage, "name two stores"},
		{"DIR/model localhost:6379", exitUsage, "DST looks like an address"},
		{"DIR/model ftp://ann:secret@127.0.0.1 --pebble", exitUsage, "needs DST to be a folder"},
		{"DIR/model DIR/new ftp://ann:secret@127.0.0.1", exitUsage, "unexpected argument"},
	} {
		args := strings.Fields("copy " + c.args)
		for i, arg := range args {
			args[i] = strings.NewReplacer("DIR", dir, "UNTRAINED", untrained).Replace(arg)
		}
		got := suri(t, "", args...)
		assert.Equal(t, c.status, got.status, c.args)
		assert.Contains(t, got.stderr, c.want, c.args)
		assert.NotContains(t, got.stderr, "secret")
	}
	assert.Equal(t, before, snapshot(t, dir))
}

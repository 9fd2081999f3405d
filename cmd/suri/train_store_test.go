package main

import (
	"context"
	"io"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/suri/suri/internal/testing/valkeytest"
)

// A tripwire records what is written to it, and calls trip when that holds its text.
type tripwire struct {
	strings.Builder
	text string
	trip func()
}

func (w *tripwire) Write(p []byte) (int, error) {
	if strings.Contains(string(p), w.text) {
		w.trip()
	}
	return w.Builder.Write(p)
}

func TestInterruptedRunResumesToTheSameResult(t *testing.T) {
	file, dir := smallRatings(1), filepath.Join(t.TempDir(), "model")
	unbroken := trained(t, file, smallRun("--epochs", "4")...)
	args := smallRun("--epochs", "4", "--store", dir, "--resume")

	ctx, interrupt := context.WithCancel(t.Context())
	stderr := &tripwire{text: "epoch 2/4", trip: interrupt}
	require.Equal(t, exitInterrupted, run(ctx, console{stdin: strings.NewReader(file), stdout: io.Discard, stderr: stderr}, args))
	assert.Contains(t, stderr.String(), "repeat the command with --resume")

	resumed := trained(t, file, append(args, "--shards", "3", "--l1-rows", "200", "--l2-rows", "0")...)
	assert.Equal(t, 2, resumed.ResumedEpoch)
	assert.Equal(t, unbroken.Checksum, resumed.Checksum)

	finished := trained(t, file, args...)
	assert.Equal(t, 4, finished.ResumedEpoch)
	assert.Equal(t, unbroken.Checksum, finished.Checksum)
	assert.Equal(t, unbroken.TestRMSE, finished.TestRMSE)
}

func TestUsedStoreIsRefusedAndLeftAlone(t *testing.T) {
	file, dir := smallRatings(1), t.TempDir()
	trace := filepath.Join(dir, "trace.json")
	trained(t, file, smallRun("--store", dir, "--trace", trace)...)
	before := snapshot(t, dir)

	for _, c := range []struct{ stdin, args, want string }{
		{file, "", "already holds data: add --resume"},
		{smallRatings(2), "--resume", "trained on other ratings"},
		{file, "--resume --dim 5 --seed 9", "trained with --dim 4 (not 5) and --seed 1 (not 9)"},
		{file, "--resume --lr 0.1", "--lr 0.05 (not 0.1)"},
		{file, "--resume --batch 64", "--batch 128 (not 64)"},
		{file, "--resume --epochs 1", "it has had 2 epochs"},
	} {
		got := suri(t, c.stdin, append(smallRun("--store", dir, "--trace", trace), strings.Fields(c.args)...)...)
		assert.Equal(t, exitFailure, got.status, c.args)
		assert.Contains(t, got.stderr, c.want)
	}
	assert.Equal(t, before, snapshot(t, dir))
}

func TestValkeysPasswordMayComeFromTheEnvironment(t *testing.T) {
	valkeytest.Need(t)
	server, err := valkeytest.Start(t.TempDir(), "--requirepass", "sesame")
	require.NoError(t, err)
	t.Cleanup(server.Kill)
	file, args := smallRatings(1), smallRun("--store", server.URL(), "--resume")

	t.Setenv("VALKEY_PASSWORD", "")
	got := suri(t, file, args...)
	assert.Equal(t, exitFailure, got.status)
	assert.Contains(t, got.stderr, "Give the password in VALKEY_PASSWORD")

	t.Setenv("VALKEY_PASSWORD", "sesame")
	assert.Zero(t, trained(t, file, args...).ResumedEpoch)

	t.Setenv("VALKEY_PASSWORD", "wrong") // the URL's comes first
	assert.Equal(t, 2, trained(t, file, smallRun("--store", "valkey://:sesame@"+server.Address, "--resume")...).ResumedEpoch)
}

func TestAUserWithoutRightsIsNotAskedForAPassword(t *testing.T) {
	valkeytest.Need(t)
	server, err := valkeytest.Start(t.TempDir(), "--user", "guest", "on", ">sesame", "~*", "&*", "+@read", "+@connection")
	require.NoError(t, err)
	t.Cleanup(server.Kill)
	got := suri(t, smallRatings(1), smallRun("--store", "valkey://guest:sesame@"+server.Address)...)
	assert.Equal(t, exitFailure, got.status)
	assert.Contains(t, got.stderr, "This user lacks a right")
	assert.NotContains(t, got.stderr, "VALKEY_PASSWORD")
}

func TestLocationHidesPasswords(t *testing.T) {
	assert.Equal(t, "valkey://db:6379/2?name=x", location("valkey://ann:p@ss/w?rd@db:6379/2?password=y&name=x").String())
	assert.Equal(t, "runs/ann@home", location("runs/ann@home").String())
}

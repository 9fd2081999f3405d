package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/suri/suri/cmd/suri/internal/ratings"
	"github.com/suri/suri/internal/runtime/race"
)

// smallRatings returns a file of ratings that overflow the caches of smallRun.
func smallRatings(seed uint64) string {
	var b strings.Builder
	b.WriteString("user,item,rating\n")
	for _, r := range ratings.Generate(seed, 1000, 50, 400).Rows {
		fmt.Fprintf(&b, "u%d,i%d,%g\n", r.User, r.Item, r.Value)
	}
	return b.String()
}

// smallRun returns a command line that trains briefly on standard input.
func smallRun(more ...string) []string {
	return append(strings.Fields("train - --json --dim 4 --batch 128 --epochs 2 --l1-rows 64 --l2-rows 128"), more...)
}

func trained(t *testing.T, stdin string, args ...string) (s summary) {
	t.Helper()
	got := suri(t, stdin, args...)
	require.Equal(t, exitOK, got.status, got.stderr)
	require.NoError(t, json.Unmarshal([]byte(got.stdout), &s), "stdout is one JSON object")
	return s
}

func assertEveryTierWorked(t *testing.T, s summary) {
	t.Helper()
	assert.Positive(t, min(s.L1Hits, s.L1Evictions, s.L2Hits, s.L2Evictions, s.StoreReads, s.StoreWrites), "%+v", s)
}

func skipLongRunUnderRace(t *testing.T) {
	t.Helper()
	if race.Enabled {
		t.Skip("too slow under the race detector, which the smaller runs cover")
	}
}

func TestTrainOnMovieLens(t *testing.T) {
	data := os.Getenv("SURI_TESTDATA")
	if data == "" {
		t.Skip("set SURI_TESTDATA to a folder that holds data/ml-latest-small/ratings.csv")
	}
	skipLongRunUnderRace(t)
	file := filepath.Join(data, "data", "ml-latest-small", "ratings.csv")

	tiered := trained(t, "", "train", file, "--l1-rows", "1024", "--l2-rows", "4096", "--json")
	assert.Equal(t, [3]int{100_836, 610, 9724}, [3]int{tiered.Rows, tiered.Users, tiered.Items})
	assert.LessOrEqual(t, *tiered.TestRMSE, 0.85)
	assert.InDelta(t, 1.040, *tiered.MeanRMSE, 0.001)
	assertEveryTierWorked(t, tiered)

	cached := trained(t, "", "train", file, "--l1-rows", "1000000", "--l2-rows", "1000000", "--json")
	assert.Zero(t, cached.L1Evictions)
	assert.Equal(t, tiered.Checksum, cached.Checksum)
}

func TestTrainWithNoFileUsesEveryTierAndCleansUp(t *testing.T) {
	skipLongRunUnderRace(t)
	temp := t.TempDir()
	t.Setenv("TMPDIR", temp)
	s := trained(t, "", "train", "--epochs", "1", "--dim", "2", "--json")
	assert.Equal(t, generatedRows, s.Rows)
	assert.Less(t, *s.TestRMSE, *s.MeanRMSE)
	assertEveryTierWorked(t, s)
	assert.Empty(t, snapshot(t, temp))
}

func TestTrainSummaryAndTrace(t *testing.T) {
	path := filepath.Join(t.TempDir(), "trace.json")
	got := suri(t, smallRatings(1), smallRun("--json=false", "--trace", path)...)
	require.Equal(t, exitOK, got.status, got.stderr)
	assert.Regexp(t, `epoch 2/2 +train RMSE [\d.]+ +test RMSE [\d.]+`, got.stderr)
	assert.Regexp(t, `test RMSE +[\d.]+ .*\nL1 +[\d.]+% hit rate.*\nL2 +[\d.]+% hit rate`, got.stdout)

	trace, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.True(t, json.Valid(trace))
	assert.True(t, strings.Contains(string(trace), "differentiate"), "the trace names the model's kernels")
	for _, track := range []string{"prefetch", "copy", "evict"} {
		assert.Regexp(t, `"thread_name"[^}]*`+track, string(trace), "the tiers' streams have tracks of their own")
	}
	trained(t, smallRatings(1), smallRun("--trace", path)...) // a trace may replace a trace
}

func TestTrainOnTooFewRatingsToTest(t *testing.T) {
	s := trained(t, "1,1,5\n", "train", "-", "--json")
	assert.Equal(t, 1, s.Rows)
	assert.Nil(t, s.TestRMSE)
}

func TestTrainRefusesBadInput(t *testing.T) {
	dir := t.TempDir()
	file := filepath.Join(dir, "ratings.csv")
	require.NoError(t, os.WriteFile(file, []byte(smallRatings(1)), 0o600))
	before := snapshot(t, dir)

	for _, c := range []struct {
		stdin, args string
		status      int
		want        string
	}{
		{"", "DIR/none.csv", exitFailure, "cannot read .*none.csv"},
		{"", "DIR", exitFailure, "cannot read "},
		{"", "-", exitFailure, "standard input: the file holds no ratings"},
		{"1,2,3\n4,5,six\n", "- --store DIR/new", exitFailure, `line 2: the rating "six"`},
		{"1,2,3,4\n", "-", exitFailure, `column 4: "4"\nChoose with --columns`},
		{"", "FILE --columns who,item,rating", exitFailure, `no column "who"`},
		{"", "FILE --store DIR", exitFailure, "not a store"},
		{"", "FILE --store FILE", exitFailure, "not a store"},
		{"", "FILE --store ftp://ann:secret@127.0.0.1", exitFailure, "valkey://"},
		{"", "FILE --trace DIR/no/trace.json", exitFailure, "--trace: "},
		{"", "FILE --trace FILE", exitUsage, "would overwrite .*, which is not a trace"},
		{"", "- --trace FILE", exitUsage, "would overwrite"},
		{"", "FILE valkey://:secret@127.0.0.1", exitUsage, "cannot be a URL"},
		{"", "--store ann:secret@[::1]:1/0", exitUsage, "looks like an address"},
		{"", "FILE FILE", exitUsage, "unexpected argument"},
		{"", "--epoch 3", exitUsage, "unknown flag --epoch"},
		{"", "--epochs 0", exitUsage, "--epochs cannot be 0: want at least 1"},
		{"", "--dim 1000000000", exitUsage, "--dim cannot be 1000000000: want 1 to 4096"},
		{"", "--lr NaN", exitUsage, "--lr cannot be NaN"},
		{"", "--batch 0", exitUsage, "--batch cannot be 0"},
		{"", "--shards -1", exitUsage, "--shards cannot be -1"},
		{"", "--l1-rows -1", exitUsage, "--l1-rows cannot be -1"},
		{"", "--l2-rows lots", exitUsage, "want a whole number"},
		{"", "--columns 1,2", exitUsage, "want three names or numbers"},
		{"", "--columns 1,2,3", exitUsage, "--columns needs a FILE"},
		{"", "--store=", exitUsage, "want a folder"},
		{"", "--store localhost:6379", exitUsage, "looks like an address"},
		{"", "--store valkey:/ann:secret@127.0.0.1", exitUsage, "looks like an address"},
		{"", "--resume", exitUsage, "--resume needs --store"},
	} {
		args := strings.Fields("train --json " + c.args)
		for i, arg := range args {
			args[i] = strings.NewReplacer("DIR", dir, "FILE", file).Replace(arg)
		}
		got := suri(t, c.stdin, args...)
		assert.Equal(t, c.status, got.status, c.args)
		assert.Regexp(t, c.want, got.stderr, c.args)
		assert.NotContains(t, got.stderr, "secret")
		assert.Empty(t, got.stdout, c.args)
	}
	assert.Equal(t, before, snapshot(t, dir))
}

func TestInterruptWhileWaitingForInput(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	stdin, typist := io.Pipe()
	defer typist.Close()
	go func() {
		fmt.Fprintln(typist, "1,2,3") // returns once the command is reading
		interrupt()
	}()
	assert.Equal(t, exitInterrupted, run(ctx, console{stdin: stdin, stdout: io.Discard, stderr: io.Discard}, smallRun()))
}

// snapshot returns the contents of everything under dir.
func snapshot(t *testing.T, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	require.NoError(t, filepath.WalkDir(dir, func(path string, entry os.DirEntry, err error) error {
		var data []byte
		if err == nil && !entry.IsDir() {
			data, err = os.ReadFile(path)
		}
		if path != dir {
			files[path] = string(data)
		}
		return err
	}))
	return files
}

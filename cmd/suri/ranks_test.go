//go:build !mpi

package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/suri/suri/internal/testing/valkeytest"
)

// suriOnRanks runs a command line on ranks that are goroutines.
func suriOnRanks(t *testing.T, ranks int, stdin string, args ...string) outcome {
	t.Helper()
	var stdout, stderr strings.Builder
	status := runRanks(t.Context(), ranks, console{stdin: strings.NewReader(stdin), stdout: &stdout, stderr: &stderr}, args)
	return outcome{status, stdout.String(), stderr.String()}
}

func trainedOnRanks(t *testing.T, ranks int, stdin string, args ...string) (s summary) {
	t.Helper()
	got := suriOnRanks(t, ranks, stdin, args...)
	require.Equal(t, exitOK, got.status, got.stderr)
	require.NoError(t, json.Unmarshal([]byte(got.stdout), &s), "stdout is one JSON object")
	require.Equal(t, s.Epochs-s.ResumedEpoch, strings.Count(got.stderr, "train RMSE"), got.stderr)
	return s
}

func TestAnyNumberOfRanksGivesOneChecksum(t *testing.T) {
	file := smallRatings(1)
	args := smallRun("--batch", "299") // leaves a last batch of 3
	alone := trained(t, file, args...)
	for _, ranks := range []int{2, 5} {
		s := trainedOnRanks(t, ranks, file, args...)
		assert.Equal(t, []any{ranks, alone.Checksum, alone.TestRMSE}, []any{s.Ranks, s.Checksum, s.TestRMSE})
		assert.Equal(t, alone.L1Lookups, s.L1Lookups, "the counters are those of all ranks")
	}
}

func TestRanksResumeRecommendAndCopy(t *testing.T) {
	file, unbroken := smallRatings(1), t.TempDir()
	want := trained(t, file, smallRun("--epochs", "4", "--store", unbroken)...)
	best := recommended(t, file, "-", "--user", "u1", "--store", unbroken)
	for kind, place := range map[string]func(*testing.T) string{
		"disk":   func(t *testing.T) string { return filepath.Join(t.TempDir(), "model") },
		"pebble": emptyPebbleFolder,
		"valkey": func(t *testing.T) string {
			valkeytest.Need(t)
			cluster, err := valkeytest.StartCluster(t.TempDir())
			require.NoError(t, err)
			t.Cleanup(cluster.Kill)
			return cluster.URL()
		},
	} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			model, copied := place(t), t.TempDir()
			var s summary
			for epoch, ranks := range []int{3, 1, 3, 2} {
				s = trainedOnRanks(t, ranks, file, smallRun("--store", model, "--resume", fmt.Sprint("--epochs=", epoch+1))...)
				require.Equal(t, epoch, s.ResumedEpoch)
			}
			assert.Equal(t, want.Checksum, s.Checksum)
			assert.Equal(t, best, recommended(t, file, "-", "--user", "u1", "--store", model))
			require.Equal(t, exitOK, suri(t, "", "copy", model, copied).status)
			assert.Equal(t, want.Checksum, trained(t, file, smallRun("--store", copied, "--resume", "--epochs=4")...).Checksum)
		})
	}
}

func TestRanksTrainOnFromTheFirstRelease(t *testing.T) {
	args := func() []string {
		return append(strings.Fields("train --json --resume --dim 3 --batch 16 --epochs 3 --lr 0.3 --store"), copyOfFirstModel(t), firstRatings)
	}
	s := trainedOnRanks(t, 3, "", args()...)
	assert.Equal(t, []any{2, trained(t, "", args()...).Checksum}, []any{s.ResumedEpoch, s.Checksum})
}

func TestRankZeroAloneReportsAnError(t *testing.T) {
	file, model, other := smallRatings(1), t.TempDir(), t.TempDir()
	trainedOnRanks(t, 2, file, smallRun("--store", model)...)
	trainedOnRanks(t, 2, file, smallRun("--store", other, "--seed", "2")...)
	refused := func(status int, want string, args ...string) {
		t.Helper()
		got := suriOnRanks(t, 2, file, smallRun(args...)...)
		assert.Equal(t, status, got.status, got.stderr)
		assert.Contains(t, got.stderr, want)
		assert.Equal(t, 1, strings.Count(got.stderr, "suri train: "), got.stderr)
		assert.Empty(t, got.stdout)
	}
	refused(exitUsage, "unknown flag --epoch", "--epoch", "1")
	refused(exitFailure, "already holds data", "--store", model)

	part := filepath.Join(model, "rank-1")
	require.NoError(t, os.RemoveAll(part))
	refused(exitFailure, part+": not a store: the folder is missing or empty", "--store", model, "--resume")
	assert.Contains(t, suri(t, file, smallRun("--store", model, "--resume")...).stderr, part)
	assert.Contains(t, suri(t, file, "recommend", "-", "--user", "u1", "--store", model).stderr, part)
	require.NoError(t, os.Rename(filepath.Join(other, "rank-1"), part))
	refused(exitFailure, "the store of rank 1 belongs to other tables", "--store", model, "--resume")
}

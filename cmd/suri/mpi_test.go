//go:build mpi && unix

package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/suri/suri/embedding/store/disk"
	"github.com/suri/suri/embedding/store/pebble"
)

// mpirun runs suri train on real ranks, which the launcher in SURI_MPIRUN starts. killAt is as for [suriProcess].
func mpirun(t *testing.T, ranks int, killAt string, args ...string) (outcome, error) {
	t.Helper()
	launcher := strings.Fields(os.Getenv("SURI_MPIRUN"))
	if len(launcher) == 0 {
		t.Skip("set SURI_MPIRUN to mpirun and its flags")
	}
	file := filepath.Join(t.TempDir(), "ratings.csv")
	require.NoError(t, os.WriteFile(file, []byte(smallRatings(1)), 0o600))
	args = smallRun(args...)
	args[slices.Index(args, "-")] = file

	rank := suriProcess(t, killAt, args...)
	job := exec.CommandContext(t.Context(), launcher[0], slices.Concat(launcher[1:], []string{"-n", fmt.Sprint(ranks)}, rank.Args)...)
	var stdout, stderr strings.Builder
	job.Env, job.Stdout, job.Stderr = rank.Env, &stdout, &stderr
	err := job.Run()
	return outcome{stdout: stdout.String(), stderr: stderr.String()}, err
}

func trainedUnderMPI(t *testing.T, ranks int, args ...string) (s summary) {
	t.Helper()
	got, err := mpirun(t, ranks, "never 0", args...)
	require.NoError(t, err, got.stderr)
	require.NoError(t, json.Unmarshal([]byte(got.stdout), &s), "stdout is one JSON object: %s", got.stdout)
	require.Equal(t, s.Epochs-s.ResumedEpoch, strings.Count(got.stderr, "train RMSE"), got.stderr)
	return s
}

func TestMPITwoRanksGiveTheChecksumOfOne(t *testing.T) {
	alone, s := trained(t, smallRatings(1), smallRun()...), trainedUnderMPI(t, 2)
	assert.Equal(t, []any{2, alone.Checksum, alone.TestRMSE}, []any{s.Ranks, s.Checksum, s.TestRMSE})
	assertEveryTierWorked(t, s)
}

// The victim is the rank whose folder is Pebble's, as it dies at the rename that would complete one of that
// store's commits. Rank 0 makes one to found the stores and one for each epoch; rank 1 makes two for each.
func TestMPIRankKilledInMidCommit(t *testing.T) {
	want := trained(t, smallRatings(1), smallRun("--epochs=3")...)
	for _, c := range []struct {
		name                          string
		victim, rename, ranks, resume int
	}{
		{"as it decides", 0, 3, 2, 1},
		{"after the decision", 1, 4, 1, 2},
	} {
		t.Run(c.name, func(t *testing.T) {
			model := location(t.TempDir())
			if c.victim > 0 {
				first, err := disk.Open(string(model))
				require.NoError(t, err)
				require.NoError(t, first.Close())
			}
			st, err := pebble.Open(string(model.ofRank(c.victim)))
			require.NoError(t, err)
			require.NoError(t, st.Close())

			args := []string{"--epochs=3", "--store", string(model), "--resume"}
			got, err := mpirun(t, 2, fmt.Sprint("rename ", c.rename), args...)
			require.Error(t, err, got.stderr)
			part, err := model.ofRank(1).openForReading(t.Context())
			require.NoError(t, err)
			require.Regexp(t, `"number":2},"prepared":true`, string(part.Metadata()), "the commit was under way")
			require.NoError(t, part.Close())

			s := trainedUnderMPI(t, c.ranks, args...)
			assert.Equal(t, []any{c.resume, want.Checksum}, []any{s.ResumedEpoch, s.Checksum})
		})
	}
}

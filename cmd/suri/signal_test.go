//go:build unix

package main

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSignalsLeaveNoTemporaryStore(t *testing.T) {
	for _, sig := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP} {
		if sig == syscall.SIGHUP && signal.Ignored(sig) {
			continue // these tests run under nohup, and so would suri
		}
		process, temporary := trainingProcess(t, "--epochs=1000000")
		pipe, err := process.StderrPipe()
		require.NoError(t, err)
		require.NoError(t, process.Start())
		stderr := bufio.NewReader(pipe)
		for line := ""; !strings.HasPrefix(line, "epoch"); {
			line, err = stderr.ReadString('\n')
			require.NoError(t, err)
		}
		require.NotEmpty(t, temporary())

		require.NoError(t, process.Process.Signal(sig))
		rest, err := io.ReadAll(stderr)
		require.NoError(t, err)
		assert.Contains(t, string(rest), "interrupted; nothing was kept", sig)
		assert.EqualError(t, process.Wait(), "exit status 130", sig)
		assert.Empty(t, temporary(), sig)
	}
}

func TestAClosedPipeLeavesNoTemporaryStore(t *testing.T) {
	r, w, err := os.Pipe()
	require.NoError(t, err)
	defer w.Close()
	require.NoError(t, r.Close())
	process, temporary := trainingProcess(t)
	process.Stdout, process.Stderr = w, w
	assert.EqualError(t, process.Run(), "exit status 1", "the summary could not be written")
	assert.Empty(t, temporary())
}

func TestAHangupIsIgnoredUnderNohup(t *testing.T) {
	process := suriProcess(t, "never 0", "bucketize")
	nohup, err := exec.LookPath("nohup")
	require.NoError(t, err)
	process.Path, process.Args = nohup, append([]string{"nohup"}, process.Args...)
	stdin, err := process.StdinPipe()
	require.NoError(t, err)
	pipe, err := process.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, process.Start())

	stdout := bufio.NewReader(pipe)
	for range 20 {
		_, err := io.WriteString(stdin, "{}\n")
		require.NoError(t, err)
		_, err = stdout.ReadString('\n')
		require.NoError(t, err)
		require.NoError(t, process.Process.Signal(syscall.SIGHUP))
	}
	require.NoError(t, stdin.Close())
	assert.NoError(t, process.Wait())
}

// trainingProcess returns a run without --store, and a function that lists its temporary folder.
func trainingProcess(t *testing.T, flags ...string) (*exec.Cmd, func() []os.DirEntry) {
	t.Helper()
	dir := t.TempDir()
	process := suriProcess(t, "never 0", smallRun(flags...)...)
	process.Env = append(process.Env, "TMPDIR="+dir)
	process.Stdin = strings.NewReader(smallRatings(1))
	return process, func() []os.DirEntry {
		entries, err := os.ReadDir(dir)
		require.NoError(t, err)
		return entries
	}
}

//go:build unix

package main

import (
	"bufio"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
	"github.com/stretchr/testify/require"

	"github.com/suri/suri/internal/runtime/race"
	"github.com/suri/suri/internal/testing/valkeytest"
)

// victimVariable turns the test binary into suri. Its value says when the process sends itself
// SIGKILL: at a write by Pebble such as "write 7", at "rename 2", or "never 0".
const victimVariable = "SURI_TEST_KILL_AT"

func TestKilledOnDisk(t *testing.T) {
	if at, ok := os.LookupEnv(victimVariable); ok {
		beVictim(at)
	}
	t.Parallel()
	series := newKillSeries(t, t.TempDir())
	for range killCount(10) {
		series.killInTime()
	}
	series.finish()
}

func TestKilledInAPebbleFolder(t *testing.T) {
	dir := emptyPebbleFolder(t)
	series := newKillSeries(t, dir)
	inCommit := 0
	for i := range killCount(50) {
		switch i % 5 {
		case 0:
			series.killAt("rename", 2)
		case 1, 3:
			series.killAt("write", 1+series.random.IntN(40))
		default:
			series.killInTime()
		}
		if _, err := os.Stat(filepath.Join(dir, "suri.commit.tmp")); err == nil {
			inCommit++
		}
	}
	require.GreaterOrEqual(t, inCommit, killCount(50)/5, "kills between the start of a commit's record and its rename")
	series.finish()
}

func TestKilledOnCluster(t *testing.T) {
	valkeytest.Need(t)
	t.Parallel()
	cluster, err := valkeytest.StartCluster(t.TempDir())
	require.NoError(t, err)
	t.Cleanup(cluster.Kill)
	series := newKillSeries(t, cluster.URL())
	for range killCount(10) {
		series.killInTime()
	}
	series.finish()
}

func killCount(n int) int {
	if race.Enabled {
		return max(n/10, 2)
	}
	return n
}

// suriProcess returns a command that runs this test binary as suri.
func suriProcess(t *testing.T, killAt string, args ...string) *exec.Cmd {
	t.Helper()
	process := exec.CommandContext(t.Context(), os.Args[0], append([]string{"-test.run=^TestKilledOnDisk$", "-test.timeout=5m", "--"}, args...)...)
	process.Env = append(os.Environ(), victimVariable+"="+killAt)
	return process
}

func beVictim(killAt string) {
	var left atomic.Int64
	kind, count, _ := strings.Cut(killAt, " ")
	n, _ := strconv.ParseInt(count, 10, 64)
	left.Store(n)
	vfs.Default = errorfs.Wrap(vfs.Default, errorfs.InjectorFunc(func(op errorfs.Op) error {
		counts := op.Kind == errorfs.OpRename || kind == "write" && op.Kind.ReadOrWrite() == errorfs.OpIsWrite
		if counts && left.Add(-1) == 0 {
			return syscall.Kill(os.Getpid(), syscall.SIGKILL)
		}
		return nil
	}))
	os.Args = append([]string{"suri"}, flag.Args()...)
	main()
}

// A killSeries is one training run that is killed and resumed many times, each time with other
// caches and shards.
type killSeries struct {
	t        *testing.T
	random   *rand.Rand
	ratings  string
	store    string
	reported int // the last epoch that a victim said it had committed
}

func newKillSeries(t *testing.T, store string) *killSeries {
	return &killSeries{t: t, random: rand.New(rand.NewPCG(1, 2)), ratings: smallRatings(1), store: store}
}

func (k *killSeries) resumeArgs(epochs int) []string {
	return smallRun("--store", k.store, "--resume",
		fmt.Sprint("--epochs=", epochs), fmt.Sprint("--shards=", 1+k.random.IntN(3)),
		fmt.Sprint("--l1-rows=", 32+k.random.IntN(100)), fmt.Sprint("--l2-rows=", 100*k.random.IntN(3)))
}

// killAt resumes the run until its n-th rename, which would complete a commit, or its n-th write
// to disk, be that in opening the store, in a commit or in a compaction.
func (k *killSeries) killAt(kind string, n int) {
	k.runVictim(fmt.Sprint(kind, " ", n), func(*os.Process) {})
}

// killInTime resumes the run for two epochs, to learn how long one takes, and kills it at a random
// moment of the third.
func (k *killSeries) killInTime() {
	var last time.Time
	epochs, fraction := 0, k.random.Float64()
	k.runVictim("never 0", func(victim *os.Process) {
		if epochs++; epochs == 2 {
			time.AfterFunc(time.Duration(fraction*float64(time.Since(last))), func() { _ = victim.Kill() })
		}
		last = time.Now()
	})
}

func (k *killSeries) runVictim(killAt string, afterEpoch func(*os.Process)) {
	victim := suriProcess(k.t, killAt, k.resumeArgs(1_000_000)...)
	victim.Stdin = strings.NewReader(k.ratings)
	stderr, err := victim.StderrPipe()
	require.NoError(k.t, err)
	require.NoError(k.t, victim.Start())

	var said strings.Builder
	for lines := bufio.NewScanner(stderr); lines.Scan(); {
		fmt.Fprintln(&said, lines.Text())
		var epoch int
		if _, err := fmt.Sscanf(lines.Text(), "epoch %d/", &epoch); err == nil {
			require.Greater(k.t, epoch, k.reported, "a committed epoch is never repeated")
			k.reported = epoch
			afterEpoch(victim.Process)
		}
	}
	require.EqualError(k.t, victim.Wait(), "signal: killed", said.String())
}

// finish resumes the run to an end, and compares it with one that was never stopped.
func (k *killSeries) finish() {
	// A victim may have committed an epoch that it did not live to report.
	epochs := k.reported + 3
	resumed := trained(k.t, k.ratings, k.resumeArgs(epochs)...)
	unbroken := trained(k.t, k.ratings, smallRun(fmt.Sprint("--epochs=", epochs))...)
	require.GreaterOrEqual(k.t, resumed.ResumedEpoch, k.reported)
	require.NotEmpty(k.t, unbroken.Checksum)
	require.Equal(k.t, unbroken.Checksum, resumed.Checksum)
}

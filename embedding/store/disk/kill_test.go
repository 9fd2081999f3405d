package disk

import (
	"bufio"
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/suri/suri/embedding/store/disk/internal/files"
)

const victimVariable = "SURI_DISK_VICTIM"

// TestKills has a process kill itself at the n-th change to its folder that it makes in reclaiming,
// or in a commit beside which it goes on writing. Each run takes up the folder of the one before.
func TestKills(t *testing.T) {
	dir, step := t.TempDir(), 0
	for n := 1; n < effort(60, 3); n += 1 + n/3 {
		for _, during := range []string{"reclaimIfDue", "commit"} {
			victim := exec.CommandContext(t.Context(), os.Args[0])
			victim.Env = append(os.Environ(), fmt.Sprint(victimVariable, "=", during, " ", n, " ", dir))
			out, err := victim.CombinedOutput()
			require.Error(t, err)
			lines := bufio.NewScanner(strings.NewReader(string(out)))
			for lines.Scan() && lines.Text() != "dying" {
				step, err = strconv.Atoi(lines.Text())
				require.NoError(t, err, "%s", out)
			}
			require.Equal(t, "dying", lines.Text(), "%s", out)

			s := mustOpenDir(t, dir, small.forReading())
			found := mustReadStep(t, s)
			require.NoError(t, s.Close())
			require.GreaterOrEqual(t, found, step)
			step = found
		}
	}
	require.Greater(t, step, effort(2, 0))
}

// beVictim commits steps, and prints each, until its folder kills it.
func beVictim(orders string) {
	must := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	ctx, words := context.Background(), strings.SplitN(orders, " ", 3)
	folder, err := openFolder(words[2], true)
	must(err)
	deadly := &deadlyFolder{Folder: folder, during: words[0], begun: make(chan struct{}, 1)}
	n, _ := strconv.Atoi(words[1])
	deadly.left.Store(int64(n))
	s, err := openIn(deadly, "store", small)
	must(err)
	step, _ := strconv.Atoi(string(s.Metadata()))
	must(applyStep(ctx, s, step+1))
	for step++; ; step++ {
		done := make(chan error)
		go func() { done <- s.Commit(ctx, []byte(strconv.Itoa(step))) }()
		<-deadly.begun
		must(applyStep(ctx, s, step+1))
		must(<-done)
		fmt.Println(step)
	}
}

type deadlyFolder struct {
	files.Folder
	during string
	left   atomic.Int64
	begun  chan struct{} // gets a token when a commit has its rows, and is saving them
}

// within reports whether a method of the writer is among the callers.
func within(method string) bool {
	stack := make([]byte, 16<<10)
	return strings.Contains(string(stack[:runtime.Stack(stack, false)]), "(*writer)."+method+"(")
}

func (d *deadlyFolder) count() {
	if within(d.during) && d.left.Add(-1) == 0 {
		fmt.Println("dying")
		self, _ := os.FindProcess(os.Getpid())
		_ = self.Kill()
		select {}
	}
}

func (d *deadlyFolder) Create(name string) (files.File, error) {
	if name == draftFile && within("commit") {
		d.begun <- struct{}{}
	}
	d.count()
	return d.Folder.Create(name)
}

func (d *deadlyFolder) Rename(from, to string) error {
	d.count()
	return d.Folder.Rename(from, to)
}

func (d *deadlyFolder) Remove(name string) error {
	d.count()
	return d.Folder.Remove(name)
}

func (d *deadlyFolder) Sync() error {
	d.count()
	return d.Folder.Sync()
}

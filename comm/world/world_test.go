package world_test

import (
	"cmp"
	"context"
	"errors"
	"log"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc/acctest"
	"github.com/suri/suri/acc/auto"
	"github.com/suri/suri/comm"
	"github.com/suri/suri/comm/world"
)

// With MPI, each test launches this program again, to be the ranks of one job.
const jobVariable = "SURI_TEST_JOB"

func TestMain(m *testing.M) {
	if name := os.Getenv(jobVariable); name == "" {
		acctest.Main(m)
	} else if err := job(name); err != nil {
		log.Fatal(err)
	}
}

// endings are what rank 1 does while rank 0 waits for it.
var endings = map[string]func(cancel context.CancelCauseFunc, barrier func() error) error{
	"comes":   func(_ context.CancelCauseFunc, barrier func() error) error { return barrier() },
	"returns": func(context.CancelCauseFunc, func() error) error { return nil },
	"fails":   func(context.CancelCauseFunc, func() error) error { return errors.New("planted") },
	"faults": func(context.CancelCauseFunc, func() error) error {
		return *(<-closed[*error]()) // which reaches Go only if MPI has left its signal handler alone
	},
	"is interrupted": func(cancel context.CancelCauseFunc, barrier func() error) error {
		cancel(errors.New("planted"))
		for {
			if err := barrier(); err != nil {
				return err
			}
		}
	},
	"is killed": func(context.CancelCauseFunc, func() error) error {
		self, _ := os.FindProcess(os.Getpid())
		return self.Kill()
	},
}

func closed[T any]() chan T {
	c := make(chan T)
	close(c)
	return c
}

func job(name string) error {
	ctx, cancel := context.WithCancelCause(context.Background())
	defer cancel(nil)
	name, deaf := strings.CutSuffix(name, " unheard")
	return world.Run(ctx, 2, func(c *comm.Comm) error {
		a, err := auto.OpenNth(c.NodeRank())
		if err != nil {
			return err
		}
		defer a.Close()
		s, err := a.NewStream()
		if err != nil {
			return err
		}
		dup := c.Dup()
		barrier := func() error {
			comm.Barrier(s, dup)
			return s.Sync(context.Background())
		}
		switch {
		case c.Rank() == 1:
			return endings[name](cancel, barrier)
		case deaf:
			time.Sleep(time.Hour)
		}
		for err == nil && name == "is interrupted" {
			err = barrier()
		}
		return cmp.Or(err, barrier())
	})
}

// launch runs a program on two ranks of the launcher in SURI_MPIRUN, and returns what it printed as the error.
func launch(t *testing.T, name, program string) error {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	command := append(strings.Fields(cmp.Or(os.Getenv("SURI_MPIRUN"), "mpirun")), "-n", "2", program)
	launcher := exec.CommandContext(ctx, command[0], command[1:]...)
	launcher.Env = append(os.Environ(), jobVariable+"="+name)
	out, err := launcher.CombinedOutput()
	require.NoError(t, ctx.Err(), "the job hangs: %s", out)
	if err != nil {
		return errors.Join(err, errors.New(string(out)))
	}
	return nil
}

func result(t *testing.T, name string) error {
	t.Helper()
	if !world.MPI {
		return job(name)
	}
	self, err := os.Executable()
	require.NoError(t, err)
	return launch(t, name, self)
}

func TestEveryEndOfARankEndsTheJob(t *testing.T) {
	assert.NoError(t, result(t, "comes"))
	assert.ErrorContains(t, result(t, "returns"), "rank 1 has closed the communicator, or returned")
	assert.ErrorContains(t, result(t, "fails"), "planted")
	assert.ErrorContains(t, result(t, "is interrupted"), "planted")
	err := result(t, "faults")
	assert.ErrorContains(t, err, "nil pointer dereference")
	assert.ErrorContains(t, err, "world_test.go")
}

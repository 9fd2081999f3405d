package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"

	"github.com/suri/suri/comm"
	"github.com/suri/suri/comm/world"
)

const (
	exitOK          = 0
	exitFailure     = 1
	exitUsage       = 2
	exitInterrupted = 130
)

// A console holds the standard streams of one invocation, and its ranks.
type console struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	ranks          *comm.Comm // nil for a process on its own
}

func main() {
	// No ordinary signal may end the process before it has removed its temporary store.
	signal.Ignore(syscall.SIGPIPE)
	interrupts := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		interrupts = append(interrupts, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), interrupts...)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	con, args := console{stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr}, os.Args[1:]
	if world.MPI && len(args) > 0 && args[0] == "train" {
		os.Exit(runRanks(ctx, 1, con, args))
	}
	os.Exit(run(ctx, con, args))
}

// runRanks is run for each rank of [world.Run], of which only the first is heard. The error of any
// other reaches it through their communicator.
func runRanks(ctx context.Context, n int, con console, args []string) int {
	var status atomic.Int32
	var started, unheard atomic.Bool // a rank has; rank 0 has, and has printed no error
	err := world.Run(ctx, n, func(c *comm.Comm) error {
		own := con
		if started.Store(true); c.Size() > 1 {
			own.ranks = c
		}
		if c.Rank() > 0 {
			own.stdout, own.stderr = io.Discard, io.Discard
		}
		code, err := execute(ctx, own, args)
		if status.CompareAndSwap(exitOK, int32(code)); c.Rank() == 0 {
			unheard.Store(err == nil)
		}
		return err
	})
	if err != nil && (unheard.Load() || !started.Load()) {
		fmt.Fprintf(con.stderr, "suri %s: %v\n", args[0], err)
	}
	if err != nil {
		status.CompareAndSwap(exitOK, exitFailure)
	}
	return int(status.Load())
}

// run carries out a command line and returns its exit status.
func run(ctx context.Context, con console, args []string) int {
	status, _ := execute(ctx, con, args)
	return status
}

// execute is run that also returns the command's error, which it has printed.
func execute(ctx context.Context, con console, args []string) (status int, err error) {
	if len(args) == 0 {
		printOverview(con.stderr)
		return exitUsage, nil
	}
	name, args := args[0], args[1:]
	switch name {
	case "help", "-h", "-help", "--help":
		if len(args) == 0 {
			printOverview(con.stdout)
			return exitOK, nil
		}
		name, args = args[0], []string{"--help"}
	case "version", "-version", "--version":
		name = "info"
	}
	cmd, ok := commands[name]
	if !ok {
		fmt.Fprintf(con.stderr, "suri: unknown command %q\n\n", name)
		printOverview(con.stderr)
		return exitUsage, nil
	}

	if err = cmd.invoke(ctx, con, args); err == nil {
		return exitOK, nil
	}
	fmt.Fprintf(con.stderr, "suri %s: %v\n", name, explainDenial(err))
	if _, ok := errors.AsType[usageError](err); ok {
		fmt.Fprintf(con.stderr, "Run \"suri %s --help\" for usage.\n", name)
		return exitUsage, err
	}
	if ctx.Err() != nil {
		return exitInterrupted, err
	}
	return exitFailure, err
}

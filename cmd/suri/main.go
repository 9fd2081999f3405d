package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
)

const (
	exitOK          = 0
	exitFailure     = 1
	exitUsage       = 2
	exitInterrupted = 130
)

// A console holds the standard streams of one invocation.
type console struct {
	stdin          io.Reader
	stdout, stderr io.Writer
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
	os.Exit(run(ctx, console{os.Stdin, os.Stdout, os.Stderr}, os.Args[1:]))
}

// run carries out a command line and returns its exit status.
func run(ctx context.Context, con console, args []string) int {
	if len(args) == 0 {
		printOverview(con.stderr)
		return exitUsage
	}
	name, args := args[0], args[1:]
	switch name {
	case "help", "-h", "-help", "--help":
		if len(args) == 0 {
			printOverview(con.stdout)
			return exitOK
		}
		name, args = args[0], []string{"--help"}
	case "version", "-version", "--version":
		name = "info"
	}
	cmd, ok := commands[name]
	if !ok {
		fmt.Fprintf(con.stderr, "suri: unknown command %q\n\n", name)
		printOverview(con.stderr)
		return exitUsage
	}

	err := cmd.invoke(ctx, con, args)
	if err == nil {
		return exitOK
	}
	fmt.Fprintf(con.stderr, "suri %s: %v\n", name, explainDenial(err))
	if _, ok := errors.AsType[usageError](err); ok {
		fmt.Fprintf(con.stderr, "Run \"suri %s --help\" for usage.\n", name)
		return exitUsage
	}
	if ctx.Err() != nil {
		return exitInterrupted
	}
	return exitFailure
}

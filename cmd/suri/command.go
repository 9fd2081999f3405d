package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"slices"
	"strings"
)

// A command is one subcommand. Each lives in a file of its own, which registers it.
type command struct {
	name     string
	summary  string // one line, for the list of commands
	operands string // what follows the flags in the usage line, such as "[FILE]"
	maxArgs  int    // the most operands it takes
	details  string // paragraphs for --help
	example  string // command lines for --help

	// define declares the command's flags and returns the function that runs it.
	define func(flags *flag.FlagSet) action
}

// An action runs a command on its operands. It stops when ctx ends.
type action func(ctx context.Context, con console, args []string) error

var commands = map[string]*command{}

func register(c *command) { commands[c.name] = c }

// A usageError is a mistake in the command line, as opposed to a failure of the work.
type usageError struct{ error }

func usageErrorf(format string, args ...any) error {
	return usageError{fmt.Errorf(format, args...)}
}

func (c *command) invoke(ctx context.Context, con console, args []string) error {
	flags := flag.NewFlagSet(c.name, flag.ContinueOnError)
	act := c.define(flags)
	operands, err := parseArgs(flags, args)
	switch {
	case errors.Is(err, flag.ErrHelp):
		c.printHelp(con.stdout, flags)
		return nil
	case err != nil:
		return err
	case slices.ContainsFunc(operands, isURL):
		return usageErrorf("an argument cannot be a URL: download a file first, and name a store with --store")
	case len(operands) > c.maxArgs:
		return usageErrorf("unexpected argument %q", operands[c.maxArgs])
	}
	return act(ctx, con, operands)
}

// isURL reports whether text is a URL, which may hold a password and so must not be echoed.
func isURL(text string) bool { return strings.Contains(text, "://") }

// parseArgs sets the flags named in args and returns the operands. Unlike
// [flag.FlagSet.Parse] it accepts flags after operands, up to a "--".
func parseArgs(flags *flag.FlagSet, args []string) (operands []string, err error) {
	for len(args) > 0 {
		arg := args[0]
		args = args[1:]
		if arg == "--" {
			return append(operands, args...), nil
		}
		if arg == "-" || !strings.HasPrefix(arg, "-") {
			operands = append(operands, arg)
			continue
		}

		name, value, hasValue := strings.Cut(strings.TrimPrefix(arg[1:], "-"), "=")
		f := flags.Lookup(name)
		switch {
		case name == "h" || name == "help":
			return nil, flag.ErrHelp
		case f == nil:
			return nil, usageErrorf("unknown flag --%s", name)
		case hasValue:
		case isSwitch(f):
			value = "true"
		case len(args) == 0 || strings.HasPrefix(args[0], "--"):
			return nil, usageErrorf("--%s needs a value", name)
		default:
			value, args = args[0], args[1:]
		}
		if err := flags.Set(name, value); err != nil {
			return nil, usageErrorf("--%s cannot be %q: %s", name, value, expected(f, err))
		}
	}
	return operands, nil
}

// isSwitch reports whether f may stand without a value.
func isSwitch(f *flag.Flag) bool {
	b, ok := f.Value.(interface{ IsBoolFlag() bool })
	return ok && b.IsBoolFlag()
}

// expected says what f accepts; the flag package itself says only "parse error".
func expected(f *flag.Flag, err error) string {
	if g, ok := f.Value.(flag.Getter); ok {
		switch g.Get().(type) {
		case bool:
			return "want true or false"
		case int, int64:
			return "want a whole number"
		case uint, uint64:
			return "want a whole number, zero or more"
		case float64:
			return "want a number"
		}
	}
	return err.Error()
}

// atLeast checks the value of a flag that has a lower bound.
func atLeast(name string, value, least int) error {
	if value < least {
		return usageErrorf("--%s cannot be %d: want at least %d", name, value, least)
	}
	return nil
}

// between checks the value of a flag that has two bounds. NaN is not between any.
func between[T int | float64](name string, value, least, most T) error {
	if value >= least && value <= most {
		return nil
	}
	return usageErrorf("--%s cannot be %v: want %v to %v", name, value, least, most)
}

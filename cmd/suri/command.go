package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"
)

// A command is one subcommand. Each lives in a file of its own, which registers it.
type command struct {
	name     string
	summary  string // one line, for the list of commands
	operands string // what follows the flags in the usage line, such as "[FILE]"
	maxArgs  int    // the most operands it takes
	stores   bool   // the operands are stores, and so may be URLs
	details  string // paragraphs for --help
	example  string // command lines for --help

	// define declares the command's flags and returns the function that runs it.
	define func(flags *pflag.FlagSet) action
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
	flags := pflag.NewFlagSet(c.name, pflag.ContinueOnError)
	act := c.define(flags)
	operands, err := parseArgs(flags, args)
	switch {
	case errors.Is(err, pflag.ErrHelp):
		c.printHelp(con.stdout, flags)
		return nil
	case err != nil:
		return err
	case !c.stores && slices.ContainsFunc(operands, isURL):
		return usageErrorf("an argument cannot be a URL: download a file first, and name a store with --store")
	case len(operands) > c.maxArgs:
		return usageErrorf("unexpected argument %q", location(operands[c.maxArgs]))
	}
	return act(ctx, con, operands)
}

// isURL reports whether text is a URL, which may hold a password and so must not be echoed.
func isURL(text string) bool { return strings.Contains(text, "://") }

// parseArgs sets the flags named in args, with one dash or two, and returns the operands.
func parseArgs(flags *pflag.FlagSet, args []string) ([]string, error) {
	args = slices.Clone(args)
	for i := 0; i < len(args) && args[i] != "--"; i++ {
		if name, _, _ := strings.Cut(args[i], "="); name == "-help" || len(name) > 1 && name[0] == '-' && flags.Lookup(name[1:]) != nil {
			args[i] = "-" + args[i]
		}
	}
	flags.Usage = func() {}
	err := flags.ParseAll(args, func(f *pflag.Flag, value string) error {
		if strings.HasPrefix(value, "--") && !slices.Contains(args, "--"+f.Name+"="+value) {
			return fmt.Errorf("--%s needs a value", f.Name)
		} else if err := f.Value.Set(value); err != nil {
			return fmt.Errorf("--%s cannot be %q: %s", f.Name, value, cmp.Or(wanted[f.Value.Type()], err.Error()))
		}
		return nil
	})
	if e, ok := errors.AsType[*pflag.NotExistError](err); ok {
		err = fmt.Errorf("unknown flag --%s", cmp.Or(e.GetSpecifiedShortnames(), e.GetSpecifiedName()))
	} else if e, ok := errors.AsType[*pflag.ValueRequiredError](err); ok {
		err = fmt.Errorf("--%s needs a value", e.GetSpecifiedName())
	}
	if err != nil && !errors.Is(err, pflag.ErrHelp) {
		err = usageError{err}
	}
	return flags.Args(), err
}

// wanted says what each type of flag accepts.
var wanted = map[string]string{
	"bool": "want true or false", "int": "want a whole number", "uint64": "want a whole number, zero or more", "float64": "want a number",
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

package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/suri/suri/internal/compile"
	"github.com/suri/suri/internal/compile/diag"
	"github.com/suri/suri/internal/compile/opt"
	"github.com/suri/suri/internal/cuda/cudaenv"
)

const usage = `Usage: surigen [-check] [-v] [-disable NAME] [-dump DIR] [packages]
       surigen -passes
       surigen -env

Surigen compiles the functions marked //suri:kernel in the given packages, by
default the one in the current folder, and writes their launchers and C.

Examples:
  go tool surigen ./...
  eval "$(go tool surigen -env)" && go test -tags cuda ./...

Flags:
`

func main() { os.Exit(run(os.Args[1:], os.Stdout, os.Stderr)) }

// run returns the exit code: 1 for errors in kernels or stale output, and 2 for a bad command line.
func run(args []string, stdout, stderr io.Writer) int {
	flags := flag.NewFlagSet("surigen", flag.ContinueOnError)
	flags.SetOutput(stderr)
	flags.Usage = func() {
		_, _ = fmt.Fprint(stderr, usage)
		flags.PrintDefaults()
	}
	check := flags.Bool("check", false, "write nothing, and fail if generated code is stale")
	env := flags.Bool("env", false, "print the CGO settings that build with -tags cuda, for a shell to evaluate")
	verbose := flags.Bool("v", false, "say what became of each loop and its checks, on the CPU and on a GPU")
	list := flags.Bool("passes", false, "list the compiler's passes")
	var options compile.Options
	flags.StringVar(&options.Dump, "dump", "", "write each kernel's IR after each pass to this `folder`")
	flags.Func("disable", "leave out the optional pass of this `name`; may be repeated", func(name string) error {
		options.Disable = append(options.Disable, name)
		return opt.CanDisable(name)
	})
	err := flags.Parse(args)
	switch {
	case errors.Is(err, flag.ErrHelp):
		return 0
	case err != nil:
		return 2
	case slices.ContainsFunc(flags.Args(), func(arg string) bool { return strings.HasPrefix(arg, "-") }):
		_, _ = fmt.Fprintln(stderr, "surigen: flags come before packages, as in surigen -check ./...")
		return 2
	case (*env || *list) && (flags.NArg() > 0 || flags.NFlag() > 1):
		_, _ = fmt.Fprintf(stderr, "surigen: %s takes no packages and no other flags\n", map[bool]string{true: "-env", false: "-passes"}[*env])
		return 2
	case *list:
		_, err = fmt.Fprintln(stdout, strings.Join(opt.Passes(), "\n"))
	case *env:
		var exports string
		if exports, err = cudaenv.Exports(); err == nil {
			_, err = fmt.Fprint(stdout, exports)
		}
	default:
		err = generate(options, flags.Args(), *check, *verbose, stdout)
	}
	if err != nil {
		_, _ = fmt.Fprintln(stderr, err)
		return 1
	}
	return 0
}

func generate(options compile.Options, patterns []string, check, verbose bool, stdout io.Writer) error {
	if len(patterns) == 0 {
		patterns = []string{"."}
	}
	result, err := options.Generate("", patterns...)
	if err != nil {
		return fmt.Errorf("surigen: %w", err)
	}
	if len(result.Errors) > 0 {
		return errors.New(format(result.Errors))
	}
	if err := result.Dumps.Write(); err != nil {
		return err
	}
	if verbose && len(result.Remarks) > 0 {
		_, _ = fmt.Fprintln(stdout, format(result.Remarks))
	}
	if !check {
		return result.Files.Write()
	}
	stale, err := result.Files.Stale()
	for _, path := range stale {
		err = errors.Join(err, fmt.Errorf("%s is stale; run go generate", relative(path)))
	}
	return err
}

func format(messages []diag.Message) string {
	lines := make([]string, len(messages))
	for i, m := range messages {
		lines[i] = m.Format(relative)
	}
	return strings.Join(lines, "\n")
}

// relative shortens path as the go command does.
func relative(path string) string {
	if dir, err := os.Getwd(); err == nil {
		if short, err := filepath.Rel(dir, path); err == nil && len(short) < len(path) {
			return short
		}
	}
	return path
}

package main

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/pflag"
)

func printOverview(w io.Writer) {
	fmt.Fprint(w, "Suri runs Go kernels on every CPU core or on a CUDA GPU.\n\n")
	fmt.Fprint(w, "Usage:\n  suri COMMAND [flags] [arguments]\n\nCommands:\n")
	table := newTable(w)
	for _, name := range slices.Sorted(maps.Keys(commands)) {
		fmt.Fprintf(table, "  %s\t%s\n", name, commands[name].summary)
	}
	table.Flush()
	fmt.Fprint(w, "\nRun \"suri COMMAND --help\" for a command's flags and an example.\n")
}

func (c *command) printHelp(w io.Writer, flags *pflag.FlagSet) {
	var lines []string
	flags.VisitAll(func(f *pflag.Flag) {
		placeholder, usage := pflag.UnquoteUsage(f)
		if f.DefValue != "" && f.NoOptDefVal == "" {
			usage += " (default " + f.DefValue + ")"
		}
		lines = append(lines, fmt.Sprintf("  --%s %s\t%s\n", f.Name, placeholder, usage))
	})

	synopsis := "suri " + c.name
	if len(lines) > 0 {
		synopsis += " [flags]"
	}
	fmt.Fprintf(w, "Usage:\n  %s\n\n%s\n", strings.TrimSpace(synopsis+" "+c.operands), strings.TrimSpace(c.details))
	if len(lines) > 0 {
		fmt.Fprint(w, "\nFlags:\n")
		table := newTable(w)
		fmt.Fprint(table, strings.Join(lines, ""))
		table.Flush()
	}
	fmt.Fprintf(w, "\nExample:\n  %s\n", strings.ReplaceAll(strings.TrimSpace(c.example), "\n", "\n  "))
}

// newTable returns a writer that aligns tab-separated columns when flushed.
func newTable(w io.Writer) *tabwriter.Writer {
	return tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
}

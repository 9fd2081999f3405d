package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/auto"
)

func init() {
	register(&command{
		name:    "info",
		summary: "show the back ends, devices, executor and vector level of this build",
		details: `
Lists the devices that this build can use. The other commands use the first.
If the CPU's executor is not the fastest, native, the reason is given.`,
		example: "SURI_CPU=simt suri info",
		define: func(flags *pflag.FlagSet) action {
			asJSON := flags.Bool("json", false, "print one JSON object")
			return func(_ context.Context, con console, _ []string) error { return info(con.stdout, *asJSON) }
		},
	})
}

// A platform says what runs the kernels.
type platform struct {
	Backend     string `json:"backend"`
	Device      string `json:"device"`
	Executor    string `json:"executor"`
	Reason      string `json:"executor_reason,omitempty"`
	VectorLevel string `json:"vector_level,omitempty"`
	Processors  int    `json:"processors"`
	Memory      int64  `json:"memory_bytes"`
}

func platformOf(i acc.Info) platform {
	return platform{i.Backend, i.Device, i.Executor, i.Reason, i.VectorLevel, i.Processors, i.Memory}
}

func (p platform) String() string {
	text := fmt.Sprintf("%s (%s), %s executor", p.Backend, p.Device, p.Executor)
	if p.VectorLevel != "" {
		text += ", " + p.VectorLevel
	}
	if p.Reason != "" {
		text += "; not native: " + p.Reason
	}
	return text
}

// A build describes this program and what it can run on.
type build struct {
	Version  string     `json:"version"`
	Go       string     `json:"go"`
	Backends []string   `json:"backends"`
	Devices  []platform `json:"devices"`
}

func info(w io.Writer, asJSON bool) error {
	devices, err := auto.Devices()
	if err != nil {
		return err
	}
	b := build{Version: "(unknown)", Go: fmt.Sprintf("%s %s/%s", runtime.Version(), runtime.GOOS, runtime.GOARCH)}
	if stamp, ok := debug.ReadBuildInfo(); ok {
		b.Version = stamp.Main.Version
	}
	for _, d := range devices {
		b.Devices = append(b.Devices, platformOf(d))
		b.Backends = slices.Compact(append(b.Backends, d.Backend))
	}
	if asJSON {
		return printJSON(w, b)
	}
	return b.print(w)
}

func (b build) print(w io.Writer) error {
	table := newTable(w)
	row := func(label, value string) {
		if value != "" {
			fmt.Fprintf(table, "%s\t%s\n", label, value)
		}
	}
	row("version", b.Version+", built with "+b.Go)
	backends := strings.Join(b.Backends, ", ")
	if !slices.Contains(b.Backends, "cuda") {
		backends += " (build with -tags cuda for NVIDIA GPUs)"
	}
	row("back ends", backends)
	for _, d := range b.Devices {
		row(d.Backend, d.Device)
		row("  executor", d.Executor)
		row("  not native", d.Reason)
		row("  vector level", d.VectorLevel)
		row("  processors", fmt.Sprint(d.Processors))
		if d.Memory > 0 {
			row("  memory", fmt.Sprintf("%.1f GiB", float64(d.Memory)/(1<<30)))
		}
	}
	return table.Flush()
}

func printJSON(w io.Writer, value any) error { return json.NewEncoder(w).Encode(value) }

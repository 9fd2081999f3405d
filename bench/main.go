package main

import (
	"context"
	"embed"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/signal"
	"regexp"
	"syscall"
	"time"

	"github.com/suri/suri/bench/internal/harness"
)

//go:embed peers
var embedded embed.FS

var (
	asJSON   = flag.Bool("json", false, "print one JSON object for each workload")
	pattern  = flag.String("run", "", "run only the workloads whose names match `REGEXP`")
	list     = flag.Bool("list", false, "print the names of the workloads and run none")
	quick    = flag.Bool("quick", false, "use small inputs: checks the results, but the times mean little")
	peers    = flag.Bool("peers", true, "run the baselines that need a process of their own")
	prebuild = flag.String("prebuild", "", "compile the baselines in CUDA C++ and ISPC into `FOLDER`, and run nothing")
	prebuilt = flag.String("prebuilt", "", "take baselines from the `FOLDER` that -prebuild has filled")
	chart    = flag.String("chart", "", "draw the speedups in `FILE`, as SVG")
	budget   = flag.Duration("time", time.Second, "how long to sample each workload")
)

const usage = `Usage: bench [flags]

Measures Suri's workloads beside their baselines, and checks both results.
Build with -tags cuda to measure the GPU.

Example:
  go run ./bench -run '^babel/' -json

Flags:
`

func main() {
	flag.Usage = func() {
		fmt.Fprint(os.Stderr, usage)
		flag.PrintDefaults()
	}
	flag.Parse()
	if flag.NArg() > 0 {
		exit(2, fmt.Errorf("unexpected argument %q: choose workloads with -run", flag.Arg(0)))
	}
	match, err := regexp.Compile(*pattern)
	if err != nil {
		exit(2, fmt.Errorf("-run: %w", err))
	}
	workloads := harness.Workloads(match)
	if len(workloads) == 0 {
		exit(2, fmt.Errorf("no workload matches %q: -list shows them all", *pattern))
	}
	if *list {
		for _, w := range workloads {
			fmt.Println(w.Name)
		}
		return
	}
	if *prebuild != "" {
		if err := harness.Prebuild(context.Background(), workloads, peerSources(), *prebuild, os.Stdout); err != nil {
			exit(1, err)
		}
		return
	}

	opts := harness.Options{Prebuilt: *prebuilt, Quick: *quick, Budget: *budget, Report: harness.Table(os.Stdout)}
	if *asJSON {
		opts.Report = harness.JSONLines(os.Stdout)
	}
	if *peers {
		opts.Peers = peerSources()
	}
	if err := run(workloads, opts); err != nil {
		exit(1, err)
	}
}

func run(workloads []harness.Workload, opts harness.Options) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	results, err := harness.Run(ctx, workloads, opts)
	summary := os.Stdout
	if *asJSON {
		summary = os.Stderr // every line of the output is a workload
	}
	harness.Summary(summary, workloads, results)
	if err != nil || *chart == "" || len(results) == 0 {
		return err
	}
	file, err := os.Create(*chart)
	if err != nil {
		return err
	}
	panel := harness.Panel{Title: "Speed over the baseline's on " + results[0].Device, Results: results}
	return errors.Join(harness.Chart(file, panel), file.Close())
}

func peerSources() fs.FS {
	sources, err := fs.Sub(embedded, "peers")
	if err != nil {
		panic(err) // the name is a constant
	}
	return sources
}

func exit(status int, err error) {
	fmt.Fprintln(os.Stderr, "bench:", err)
	os.Exit(status)
}

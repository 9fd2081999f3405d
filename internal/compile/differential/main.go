package differential

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/cpu"
)

// A tally counts what has been compared.
type tally struct {
	programs, launches, faults int
	differences                []string
}

// A Target opens an accelerator.
type Target = func() (acc.Accelerator, error)

// reports are what targets have to say at the end.
var reports []fmt.Stringer

func reference() (acc.Accelerator, error) { return cpu.Open(cpu.WithExecutor(cpu.Go)) }

// Main compares every registered program on each of targets with the Go executor. It prints what
// it finds, and exits with status 1 if they differ.
func Main(targets ...Target) {
	if err := compareAll(append([]Target{reference}, targets...)); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func compareAll(opens []Target) error {
	var targets []acc.Accelerator
	var names []string
	for _, open := range opens {
		a, err := open()
		if err != nil {
			return err
		}
		defer a.Close()
		targets, names = append(targets, a), append(names, nameOf(a))
	}

	var (
		group errgroup.Group
		mu    sync.Mutex
		total tally
	)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, compare := range kernels {
		group.Go(func() error {
			found, err := compare(targets)
			mu.Lock()
			defer mu.Unlock()
			for _, difference := range found.differences {
				fmt.Println(difference)
			}
			fmt.Fprint(os.Stderr, ".")
			total = tally{total.programs + found.programs, total.launches + found.launches, total.faults + found.faults, append(total.differences, found.differences...)}
			return err
		})
	}
	err := group.Wait()
	fmt.Printf("\n%d programs on %s: %d launches each, of which %d faulted; %d differences\n",
		total.programs, strings.Join(names, ", "), total.launches, total.faults, len(total.differences))
	for _, report := range reports {
		fmt.Println(report)
	}
	if len(total.differences) > 0 {
		err = errors.Join(err, errors.New("the back ends differ"))
	}
	return err
}

func nameOf(a acc.Accelerator) string {
	info := a.Info()
	if info.Backend != "cpu" {
		return info.Device
	}
	return strings.TrimSpace(info.Executor + " " + info.VectorLevel)
}

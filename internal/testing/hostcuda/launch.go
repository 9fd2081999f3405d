package hostcuda

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/binary"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
	"unsafe"

	"github.com/suri/suri/internal/runtime/backend"
	"github.com/suri/suri/internal/runtime/driver"
	"github.com/suri/suri/internal/runtime/interval"
	"github.com/suri/suri/internal/runtime/kernel"
)

var (
	//go:embed program/builtins.h
	builtins string
	//go:embed program/main.cc
	mainFunction string
)

// instructions gives C++ for the PTX that a kernel without collectives may hold.
var instructions = strings.NewReplacer(
	`asm("cvt.rn.f16.f32 %0, %1;" : "=h"(h) : "f"(x))`, "h = as<u16>((_Float16)x)",
	`asm("cvt.f32.f16 %0, %1;" : "=f"(x) : "h"(h))`, "x = as<_Float16>(h)",
)

// patience ends a kernel that a fault in the compiler has made endless.
const patience = 2 * time.Minute

// A request is how the program's input begins. See program/main.cc.
type request struct {
	Blocks                     [3]uint64
	Rounds, TileCols, TileRows uint64
	Assumed                    uint64
	Params, Allocations, Log   uint64
}

func (q queue) Launch(l *kernel.Launch) error {
	shape, err := l.Shape(machine)
	if err != nil || shape.Blocks == 0 {
		return err
	}
	v, blocks := l.Specialise(shape, new(interval.Machine))
	if q.settle != nil {
		q.settle(l.Kernel, &v)
	}
	path, err := q.program(build{l.Kernel, v.Threads, v.Assumed & (1 << interval.Narrow)})
	if err != nil {
		return err
	}

	own := kernel.Launch{Kernel: l.Kernel, Params: slices.Clone(l.Params)}
	own.SetControl(0)
	given, control := q.given(own.Params), new(kernel.Control)
	var log allocation
	if l.Kernel.Prints() {
		own := q.allocate(int(unsafe.Sizeof(kernel.Log{})), driver.Global)
		defer own.Free()
		log, given = *own, append(given, own)
		defer (*kernel.Log)(log.Address().Host).Flush()
	}
	input, output := []any{request{
		[3]uint64{uint64(blocks[0]), uint64(blocks[1]), uint64(blocks[2])}, uint64(v.Rounds), uint64(v.TileCols), uint64(v.TileRows),
		v.Assumed, uint64(len(own.Params)), uint64(len(given)), log.address,
	}, own.Params}, []any{control}
	for _, a := range given {
		input, output = append(input, a.address, uint64(len(a.bytes)), a.bytes), append(output, a.bytes)
	}
	if err := exchange(path, input, output); err != nil {
		return fmt.Errorf("kernel %s as %+v in %v blocks: %w", l.Kernel.Name, v, blocks, err)
	}
	return backend.Fault(control.Err())
}

// exchange runs a program that reads the values in input, and writes those that output points to.
func exchange(path string, input, output []any) error {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	var in, out, log bytes.Buffer
	for _, v := range input {
		if err := binary.Write(&in, binary.NativeEndian, v); err != nil {
			return err
		}
	}
	cmd := exec.CommandContext(ctx, path)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = &in, &out, &log
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s%w", &log, err)
	}
	for _, v := range output {
		if err := binary.Read(&out, binary.NativeEndian, v); err != nil {
			return err
		}
	}
	return nil
}

// A build is the part of a variant that a program is compiled for. The rest is its input.
type build struct {
	kernel  *kernel.Kernel
	threads int
	assumed uint64
}

// program returns the path of b, which the first caller compiles.
func (d *device) program(b build) (string, error) {
	stored, _ := d.programs.LoadOrStore(b, sync.OnceValues(func() (string, error) {
		path := filepath.Join(d.dir, fmt.Sprint(b.kernel.ID(), "-", b.threads, "-", b.assumed))
		cmd := exec.CommandContext(context.Background(), "g++", "-std=c++17", "-w", "-pipe", "-ffp-contract=off", "-fno-exceptions",
			"-fsanitize=kernel-address,signed-integer-overflow", "--param=asan-instrumentation-with-call-threshold=0",
			fmt.Sprint("-DSURI_THREADS=", b.threads), fmt.Sprint("-DBUILT_FOR=", b.assumed), fmt.Sprint("-DARENA=", arena),
			"-o", path, "-xc++", "-", "-nodefaultlibs", "-lm", "-lc", "-lgcc")
		cmd.Stdin = strings.NewReader(builtins + instructions.Replace(b.kernel.CUDASource()) + "\n" + mainFunction)
		if log, err := cmd.CombinedOutput(); err != nil {
			return "", fmt.Errorf("kernel %s: %w\n%s", b.kernel.Name, err, log)
		}
		return path, nil
	}))
	compile, _ := stored.(func() (string, error))
	return compile()
}

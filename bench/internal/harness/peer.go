package harness

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"runtime"
	"strconv"
	"strings"
	"time"
	"unsafe"

	"golang.org/x/sync/errgroup"
)

// A Peer is a baseline that runs in a process of its own.
//
// The process starts in a folder that holds each input as a file of raw
// elements, with each parameter in the environment as PEER_name. It answers
// every line on its standard input with a line: "run" with the milliseconds
// that one run took, and "save" with "saved", once it has written its outputs to
// files. Instead of an answer it may print "missing" and a reason. The files
// peer.h, peer.cuh and peer.py among the peers' sources do all of this.
//
// A program that holds many kernels keeps one process for all its workloads,
// since a CUDA context is slow to make. Each workload begins with the request
// "open KERNEL name=value ...", after which the inputs are read anew: see twin.h.
type Peer struct {
	Name    string         // for the report, such as "OpenMP"
	Source  string         // a .c, .cu, .ispc or .py file, relative to bench/peers
	Flags   []string       // further flags for the compiler
	Kernel  string         // which one to run, if the program holds many
	Params  map[string]any // numbers and strings
	Inputs  map[string]any // slices of numbers
	Outputs map[string]any // slices of numbers, filled before Check is called
	Check   func() error
}

// Peer returns the contender that runs p. Its process starts on the first Run
// and, unless it holds many kernels, ends with the workload.
func (e *Env) Peer(p Peer) Contender {
	var proc *process
	run := func() (time.Duration, error) {
		if proc == nil {
			proc = e.start(p)
		}
		reply := Must(proc.ask("run"))
		ms, err := strconv.ParseFloat(reply, 64)
		if err != nil {
			return 0, fmt.Errorf("%s answered %q, want a time in milliseconds", p.Source, reply)
		}
		return time.Duration(ms * float64(time.Millisecond)), nil
	}
	check := func() error {
		Must(proc.ask("save"))
		for name, slice := range p.Outputs {
			if err := readOutput(filepath.Join(proc.cmd.Dir, name+".out"), rawBytes(slice)); err != nil {
				return fmt.Errorf("output %s: %w", name, err)
			}
		}
		return p.Check()
	}
	return Contender{Name: p.Name, Run: run, Check: check}
}

// A process is a running peer.
type process struct {
	cmd     *exec.Cmd
	stdin   io.WriteCloser
	replies *bufio.Scanner
	stderr  bytes.Buffer

	// freeze stops the process between requests. OpenMP's threads spin after a
	// parallel region, and would take cores from the other contender.
	freeze bool
}

// start returns a process that is ready to run p.
func (e *Env) start(p Peer) *process {
	argv := Must(e.peers.command(e.Ctx, Build{p.Source, p.Flags}))
	if p.Kernel != "" {
		return e.open(p, argv)
	}
	dir := e.TempDir()
	Require(writeInputs(dir, p.Inputs))
	proc := e.spawn(argv, dir, p.Params)
	e.Cleanup(func() { _ = proc.end() }) // a failure that matters has already shown in ask
	return proc
}

// open turns the lasting process of p's program to p.Kernel, and starts one if there is none.
func (e *Env) open(p Peer, argv []string) *process {
	proc := e.peers.lasting[argv[0]]
	if proc == nil || proc.cmd.ProcessState != nil {
		proc = e.spawn(argv, Must(os.MkdirTemp(e.dir, "")), nil)
		e.peers.lasting[argv[0]] = proc
	}
	e.Cleanup(func() {
		_, _ = proc.ask("close") // as in start
		for name := range p.Inputs {
			os.Remove(filepath.Join(proc.cmd.Dir, name))
		}
		for name := range p.Outputs {
			os.Remove(filepath.Join(proc.cmd.Dir, name+".out"))
		}
	})
	Require(writeInputs(proc.cmd.Dir, p.Inputs))
	request := "open " + p.Kernel
	for name, value := range p.Params {
		request += fmt.Sprintf(" %s=%v", name, value)
	}
	Must(proc.ask(request))
	return proc
}

func writeInputs(dir string, inputs map[string]any) error {
	var group errgroup.Group
	for name, input := range inputs {
		group.Go(func() error { return os.WriteFile(filepath.Join(dir, name), rawBytes(input), 0o600) })
	}
	return group.Wait()
}

func (e *Env) spawn(argv []string, dir string, params map[string]any) *process {
	proc := &process{cmd: exec.CommandContext(e.Ctx, argv[0], argv[1:]...), freeze: !e.CUDA()}
	proc.cmd.Dir, proc.cmd.Stderr = dir, &proc.stderr
	proc.cmd.Env = append(os.Environ(), "PYTHONPATH="+e.peers.pythonPath(),
		"OMP_NUM_THREADS="+strconv.Itoa(runtime.GOMAXPROCS(0)), "OMP_PROC_BIND=spread")
	for name, value := range params {
		proc.cmd.Env = append(proc.cmd.Env, fmt.Sprintf("PEER_%s=%v", name, value))
	}
	proc.stdin, proc.replies = Must(proc.cmd.StdinPipe()), bufio.NewScanner(Must(proc.cmd.StdoutPipe()))
	Require(proc.cmd.Start())
	return proc
}

func (p *process) ask(request string) (string, error) {
	if p.freeze {
		thaw(p.cmd.Process)
		defer freeze(p.cmd.Process)
	}
	fmt.Fprintln(p.stdin, request) // if the peer has gone, its last words say more than this error
	if !p.replies.Scan() {
		err := p.end()
		return "", fmt.Errorf("the process ended without an answer: %w\n%s", err, &p.stderr)
	}
	if reason, ok := strings.CutPrefix(p.replies.Text(), "missing "); ok {
		return "", fmt.Errorf("%w: %s", ErrMissing, reason)
	}
	return p.replies.Text(), nil
}

func readOutput(name string, dst []byte) error {
	data, err := os.ReadFile(name)
	if err == nil && len(data) != len(dst) {
		return fmt.Errorf("got %d bytes, want %d", len(data), len(dst))
	}
	copy(dst, data)
	return err
}

// end closes the peer's input, which tells it to exit, and waits until it has.
func (p *process) end() error {
	thaw(p.cmd.Process)
	p.stdin.Close()
	if err := p.cmd.Wait(); err != nil {
		return err
	}
	return io.EOF
}

// rawBytes returns the memory of a slice of numbers.
func rawBytes(slice any) []byte {
	v := reflect.ValueOf(slice)
	return unsafe.Slice((*byte)(v.UnsafePointer()), v.Len()*int(v.Type().Elem().Size()))
}

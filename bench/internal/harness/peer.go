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
)

// A Peer is a baseline that runs in a process of its own.
//
// The process starts in a folder that holds each input as a file of raw
// elements, with each parameter in the environment as PEER_name. It answers
// every line on its standard input with a line: "run" with the milliseconds
// that one run took, and "save" with "saved", once it has written its outputs to
// files. Instead of an answer it may print "missing" and a reason. The files
// peer.h, peer.cuh and peer.py among the peers' sources do all of this.
type Peer struct {
	Name    string         // for the report, such as "OpenMP"
	Source  string         // a .c, .cu or .py file, relative to bench/peers
	Flags   []string       // further flags for the compiler
	Params  map[string]any // numbers and strings
	Inputs  map[string]any // slices of numbers
	Outputs map[string]any // slices of numbers, filled before Check is called
	Check   func() error
}

// Peer returns the contender that runs p. Its process starts on the first Run
// and ends with the workload.
func (e *Env) Peer(p Peer) Contender {
	var proc *process
	run := func() (_ time.Duration, err error) {
		if proc == nil {
			if proc, err = e.start(p); err != nil {
				return 0, err
			}
		}
		reply, err := proc.ask("run")
		if err != nil {
			return 0, err
		}
		ms, err := strconv.ParseFloat(reply, 64)
		if err != nil {
			return 0, fmt.Errorf("%s answered %q, want a time in milliseconds", p.Source, reply)
		}
		return time.Duration(ms * float64(time.Millisecond)), nil
	}
	check := func() error {
		if err := proc.collect(p.Outputs); err != nil {
			return err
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

func (e *Env) start(p Peer) (*process, error) {
	argv, err := e.peers.command(e.Ctx, Build{p.Source, p.Flags})
	if err != nil {
		return nil, err
	}
	dir, err := e.TempDir()
	if err != nil {
		return nil, err
	}
	for name, slice := range p.Inputs {
		if err := os.WriteFile(filepath.Join(dir, name), rawBytes(slice), 0o600); err != nil {
			return nil, err
		}
	}

	proc := &process{cmd: exec.CommandContext(e.Ctx, argv[0], argv[1:]...), freeze: !e.CUDA()}
	proc.cmd.Dir, proc.cmd.Stderr = dir, &proc.stderr
	proc.cmd.Env = append(os.Environ(), "PYTHONPATH="+e.peers.pythonPath(),
		"OMP_NUM_THREADS="+strconv.Itoa(runtime.GOMAXPROCS(0)), "OMP_PROC_BIND=spread")
	for name, value := range p.Params {
		proc.cmd.Env = append(proc.cmd.Env, fmt.Sprintf("PEER_%s=%v", name, value))
	}
	if proc.stdin, err = proc.cmd.StdinPipe(); err != nil {
		return nil, err
	}
	stdout, err := proc.cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	proc.replies = bufio.NewScanner(stdout)
	if err := proc.cmd.Start(); err != nil {
		return nil, err
	}
	e.Cleanup(func() { _ = proc.end() }) // a failure that matters has already shown in ask
	return proc, nil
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

// collect has the peer save its outputs, and reads them into the slices.
func (p *process) collect(outputs map[string]any) error {
	if _, err := p.ask("save"); err != nil {
		return err
	}
	for name, slice := range outputs {
		data, err := os.ReadFile(filepath.Join(p.cmd.Dir, name+".out"))
		if err != nil {
			return err
		}
		dst := rawBytes(slice)
		if len(data) != len(dst) {
			return fmt.Errorf("output %s has %d bytes, want %d", name, len(data), len(dst))
		}
		copy(dst, data)
	}
	return nil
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

package valkeytest

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

const (
	program      = "valkey-server"
	host         = "127.0.0.1"
	startTimeout = time.Minute
)

// ErrMissing reports that the server is not installed.
var ErrMissing = errors.New(program + " is not on PATH; install it with `micromamba install -c conda-forge valkey-server`, or see https://valkey.io/download")

// Need skips the test if the server is not installed, or fails it under CI=true.
func Need(tb testing.TB) {
	tb.Helper()
	if _, err := exec.LookPath(program); err == nil {
		return
	}
	if os.Getenv("CI") == "true" {
		tb.Fatal(ErrMissing)
	}
	tb.Skip(ErrMissing)
}

// Server is one server process. It saves nothing unless its settings say so.
type Server struct {
	Address string

	args  []string
	ready string // what it logs once it serves requests
	stop  func()

	mu       sync.Mutex
	expected map[chan struct{}]string // closed when the log has the text
}

// Start starts a server that keeps its files in dir. Settings are command-line
// arguments, in which {port} stands for the server's port.
func Start(dir string, settings ...string) (*Server, error) {
	ports, err := freePorts(1)
	if err != nil {
		return nil, err
	}
	s := newServer(dir, ports[0], "Ready to accept connections", settings)
	return s, s.Restart()
}

func newServer(dir string, port int, ready string, settings []string) *Server {
	s := &Server{Address: net.JoinHostPort(host, strconv.Itoa(port)), ready: ready, stop: func() {}, expected: map[chan struct{}]string{}}
	for _, arg := range append([]string{"--bind", host, "--port", "{port}", "--dir", dir, "--save", ""}, settings...) {
		s.args = append(s.args, strings.ReplaceAll(arg, "{port}", strconv.Itoa(port)))
	}
	return s
}

// URL returns the server's address as a URL.
func (s *Server) URL() string { return "valkey://" + s.Address }

// Kill ends the server without warning, if it is running, and waits for that.
func (s *Server) Kill() { s.stop() }

// Restart kills the server and starts it again on the same port and files.
func (s *Server) Restart() error {
	s.Kill()
	path, err := exec.LookPath(program)
	if err != nil {
		return ErrMissing
	}
	ctx, cancel := context.WithCancel(context.Background())
	ready, exited := make(chan struct{}), make(chan struct{})
	s.stop = func() { cancel(); <-exited }
	var exit error
	go func() {
		defer close(exited)
		exit = s.run(exec.CommandContext(ctx, path, s.args...), ready)
	}()
	select {
	case <-ready:
		return nil
	case <-exited:
	case <-time.After(startTimeout):
	}
	s.Kill()
	return fmt.Errorf("%s did not start: %w", program, exit)
}

// Expect returns a function that waits until the server logs text, from now on.
func (s *Server) Expect(text string) (wait func() error) {
	logged := make(chan struct{})
	s.mu.Lock()
	defer s.mu.Unlock()
	s.expected[logged] = text
	return func() error {
		select {
		case <-logged:
			return nil
		case <-time.After(startTimeout):
			return fmt.Errorf("%s did not log %q", s.Address, text)
		}
	}
}

func (s *Server) notice(line string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for logged, text := range s.expected {
		if strings.Contains(line, text) {
			close(logged)
			delete(s.expected, logged)
		}
	}
}

// run runs the server to its end, and closes ready when its log says so.
func (s *Server) run(cmd *exec.Cmd, ready chan<- struct{}) error {
	runtime.LockOSThread() // the server dies with the thread that started it
	defer runtime.UnlockOSThread()
	dieWithParent(cmd)
	output, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	cmd.Stderr = cmd.Stdout
	if err := cmd.Start(); err != nil {
		return err
	}
	var log strings.Builder
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if s.notice(lines.Text()); ready == nil {
			continue
		}
		log.WriteString("\n" + lines.Text())
		if strings.Contains(lines.Text(), s.ready) {
			close(ready)
			ready = nil
		}
	}
	return errors.Join(cmd.Wait(), errors.New(log.String()))
}

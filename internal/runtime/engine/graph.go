package engine

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/suri/suri/internal/runtime/driver"
)

// A Graph is the user's handle on recorded work.
type Graph struct {
	memory  *Memory
	program *program
}

// A program is a list of operations that stay unchanged, with their operands
// retained, for as long as it lives.
type program struct {
	steps  []*Op
	waits  bool // some step may block
	hosted bool // some step cannot be captured

	// A capture names its queue's own memory, so each stream has its own.
	mu       sync.Mutex
	captures map[*Stream][]stage
}

// A stage is either a run of captured steps or one step that needs the host.
type stage struct {
	graph driver.Graph
	step  *Op
}

func errRecording(what string) error {
	return fmt.Errorf("%w: a graph holds launches, fills and copies, but %s was called while it was recorded", ErrArgument, what)
}

// NewGraph returns the work that record enqueues.
func (d *Device) NewGraph(record func(*Stream)) (Graph, error) {
	p := &program{captures: make(map[*Stream][]stage)}
	err := p.record(d, record)
	if err == nil {
		err = d.enter()
	}
	if err != nil {
		p.release()
		return Graph{}, err
	}
	defer d.using.Done()
	d.mu.Lock()
	d.programs[p] = struct{}{}
	d.mu.Unlock()
	b := d.newBlock(driver.Address{}, 0, func() {
		p.release()
		d.mu.Lock()
		defer d.mu.Unlock()
		delete(d.programs, p)
	})
	return Graph{newMemory(b, nil), p}, nil
}

func (p *program) record(d *Device, record func(*Stream)) error {
	s := &Stream{config: StreamConfig{Name: "a graph's recording stream", Depth: math.MaxInt}, device: d, recording: p}
	returned := false
	defer func() {
		s.workspace.free()
		s.spare.close()
		if !returned { // steps left retained would keep the device from closing
			s.refuse(closedError{s})
			p.release()
		}
	}()
	record(s)
	returned = true
	return s.failure(s.refuse(closedError{s}).Err())
}

// add takes over an operation given to the recording stream, whose lock is held.
func (p *program) add(op *Op) {
	switch op.kind {
	case opFence, opHost, opWait:
		s := op.stream
		if op.err == nil {
			op.err = errRecording(map[opKind]string{opFence: "Record, Flush or Sync", opHost: "HostFunc", opWait: "Wait"}[op.kind])
		}
		if s.err == nil {
			s.err = op.err
		}
		if op.kind == opFence {
			op.complete(s.err, time.Time{})
		}
	default:
		p.steps = append(p.steps, op)
		p.hosted = p.hosted || !op.capturable()
		p.waits = p.waits || op.kind == opNative || op.kind == opCopy && op.copy.Waits() || op.kind == opReplay && op.program.waits
	}
}

func (op *Op) capturable() bool {
	switch op.kind {
	case opCopy:
		return !op.copy.Waits() && op.copy.Src.Space != driver.Pageable
	case opReplay:
		return !op.program.hosted
	default:
		return true
	}
}

// Launch enqueues a replay of g.
func (g Graph) Launch(name string, s *Stream) {
	op := s.newOp(opReplay)
	op.program = g.program
	_, err := op.local(Region{memory: g.memory})
	if g.program == nil {
		err = fmt.Errorf("%w: the graph does not come from NewGraph", ErrArgument)
	}
	s.enqueueAs(name, op, err)
}

// Free releases g once its queued replays are done.
func (g Graph) Free() { g.memory.free() }

// replay gives the program to s's queue. It needs s's turn.
func (p *program) replay(s *Stream) error {
	if s.async == nil {
		return submitAll(s.queue, p.steps)
	}
	stages, err := p.stagesFor(s)
	for i := 0; i < len(stages) && err == nil; i++ {
		if stages[i].graph != nil {
			err = stages[i].graph.Replay()
		} else {
			err = stages[i].step.submit(s.queue)
		}
	}
	return err
}

func (p *program) stagesFor(s *Stream) ([]stage, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	stages, known := p.captures[s]
	if known {
		return stages, nil
	}
	for steps := p.steps; len(steps) > 0; {
		n := 0
		for n < len(steps) && steps[n].capturable() {
			n++
		}
		if n == 0 {
			stages, steps = append(stages, stage{step: steps[0]}), steps[1:]
			continue
		}
		graph, err := s.async.Capture(func(q driver.Queue) error { return submitAll(q, steps[:n]) })
		if err != nil {
			releaseStages(stages)
			return nil, err
		}
		stages, steps = append(stages, stage{graph: graph}), steps[n:]
	}
	p.captures[s] = stages
	return stages, nil
}

func releaseStages(stages []stage) {
	for _, stage := range stages {
		if stage.graph != nil {
			stage.graph.Release()
		}
	}
}

func (p *program) release() {
	p.mu.Lock()
	for _, stages := range p.captures {
		releaseStages(stages)
	}
	clear(p.captures)
	p.mu.Unlock()
	for _, step := range p.steps {
		step.release()
	}
}

// dropCaptures releases what graphs hold for an idle stream that is closing.
func (d *Device) dropCaptures(s *Stream) {
	d.mu.Lock()
	programs := slices.Collect(maps.Keys(d.programs))
	d.mu.Unlock()
	for _, p := range programs {
		p.mu.Lock()
		releaseStages(p.captures[s])
		delete(p.captures, s)
		p.mu.Unlock()
	}
}

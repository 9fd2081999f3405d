package kernel

import (
	"cmp"
	"fmt"
	"math"
)

// A Model is a way of running blocks.
type Model uint8

// The models for which a launch can be sized.
const (
	CPU  Model = iota // one thread to a block
	SIMT              // a GPU, simulated
	GPU
)

// A Machine is all that the size of a launch depends on, besides the launch.
type Machine struct {
	Model      Model
	Processors int // a GPU's multiprocessors. CPU sizes ignore the cores, so results do too
	WarpSize   int // lanes; 1 under the CPU model
}

// A Shape is the size with which a launch runs.
type Shape struct {
	Blocks  int // 0 if there is nothing to run
	Threads int
	Rounds  int // that a GPU thread takes at once
	Scratch int // bytes for each block: dynamic shared memory on a GPU
}

const (
	// cpuBlockCost is the work in a CPU block, in the units of Kernel.Cost: some microseconds.
	// That hides the cost of starting a block, and lets an urgent launch in soon.
	cpuBlockCost = 1 << 16

	// A simulated thread is costly to start, so beyond simtBlocks blocks each takes simtRounds items.
	simtBlocks, simtRounds = 4, 8

	// fullGrid is the blocks for each multiprocessor that keep a GPU's memory busy to the end.
	fullGrid = 32

	// batchedGrid is those below which a GPU would stand idle if each thread took several items.
	batchedGrid = 16

	// Batch is the rounds of a streaming loop whose loads a GPU thread has in flight at once.
	Batch = 4

	// MaxScratch bounds the scratch memory of one block on the CPU.
	MaxScratch = 1 << 30
)

// Shape sizes l for m. It allocates nothing unless it fails.
func (l *Launch) Shape(m Machine) (Shape, error) {
	if err := l.Grid.err; err != nil {
		return Shape{}, fmt.Errorf("kernel %s: %w", l.Kernel.Name, err)
	}
	s := Shape{Threads: 1, Rounds: 1}
	if m.Model == CPU {
		s.Blocks = l.cpuBlocks()
	} else {
		s = l.gpuShape(m)
	}
	if l.Kernel.Workspace.Slot > 0 {
		s = l.fitWorkspace(s, m)
	}
	limit := min(cmp.Or(l.Grid.options[MaxBlocks], math.MaxInt32), math.MaxInt32)
	if err := l.checkBlocks(s.Blocks, limit); err != nil {
		return Shape{}, err
	}
	s.Blocks = min(s.Blocks, limit)
	if s.Blocks > 0 && l.Kernel.Scratch != nil {
		s.Scratch = l.Kernel.Scratch(l.Args(), s.Threads, m.Model != CPU)
		if s.Scratch > MaxScratch {
			return Shape{}, fmt.Errorf("kernel %s: its Shared and Private slices need more than the limit of %d bytes for a block",
				l.Kernel.Name, MaxScratch)
		}
	}
	return s, nil
}

func (l *Launch) cpuBlocks() int {
	g := &l.Grid
	if g.unit == PerBlock || l.Kernel.Indexing != Spread {
		return l.ownBlocks()
	}
	cost := cmp.Or(g.options[Cost], l.Kernel.Cost, 1)
	return ceilDiv(g.items, max(1, cpuBlockCost/cost))
}

func (l *Launch) gpuShape(m Machine) Shape {
	g := &l.Grid
	threads := ceilDiv(cmp.Or(g.options[Threads], defaultThreads), m.WarpSize) * m.WarpSize
	warps := g.items
	switch g.unit {
	case PerBlock:
		return Shape{Blocks: g.items, Threads: threads, Rounds: Batch}
	case PerThread:
		warps = ceilDiv(g.items, m.WarpSize)
	case PerWarp:
	}
	blocks := ceilDiv(warps, threads/m.WarpSize)
	if l.Kernel.Indexing != Spread && blocks > 1 {
		return Shape{Blocks: blocks, Threads: threads, Rounds: 1}
	}
	if m.Model == GPU {
		rounds := max(1, l.Kernel.Unroll)
		for rounds > Batch && blocks/rounds < fullGrid*m.Processors {
			rounds /= 2
		}
		if blocks < batchedGrid*m.Processors && g.options[MaxBlocks] == 0 {
			rounds = 1
		}
		return Shape{Blocks: ceilDiv(blocks, rounds), Threads: threads, Rounds: min(rounds, Batch)}
	}
	if blocks == 1 && g.options[Threads] == 0 {
		threads = warps * m.WarpSize
	}
	return Shape{Blocks: min(blocks, max(simtBlocks, ceilDiv(blocks, simtRounds))), Threads: threads, Rounds: 1}
}

func ceilDiv(a, b int) int {
	if a == 0 {
		return 0
	}
	return (a-1)/b + 1
}

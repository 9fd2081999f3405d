package kernel

// A Workspace describes the memory through which the blocks of a launch reduce or scan. The launch
// passes it as a slice that follows the kernel's own arguments, with a slot for each block.
type Workspace struct {
	Offset int  // of the slice, in the arguments
	Slot   int  // bytes; 0 if the kernel has no workspace
	Scans  bool // the slots start as zero, and a block does best with few items, which it reads twice
}

// WorkspaceArg is the bytes that a workspace adds to the arguments.
const WorkspaceArg = 24

const (
	maxSlots          = 4096 // in a reduction, whose last block reads them all
	maxWorkspaceBytes = 64 << 20

	// A GPU's thread takes at least so many items, once there are busyGrid blocks for each multiprocessor.
	workspaceRounds, busyGrid = 16, 4

	// A CPU's blocks meet in memory, so each does this many times the usual work.
	workspaceBlockCosts = 4
)

// Slots returns the length of l's workspace, which limits its blocks.
func (l *Launch) Slots() int {
	w := l.Kernel.Workspace
	slots := min(l.Grid.items, maxSlots)
	if w.Scans {
		slots = max(slots, ceilDiv(l.Grid.items, workspaceRounds*defaultThreads))
	}
	return max(1, min(slots, maxWorkspaceBytes/w.Slot))
}

// fitWorkspace adapts the shape of a launch that has a workspace. Even no items have a result, which
// takes a block to deliver.
func (l *Launch) fitWorkspace(s Shape, m Machine) Shape {
	switch {
	case l.Grid.unit != PerThread:
	case m.Model == CPU:
		s.Blocks = ceilDiv(s.Blocks, workspaceBlockCosts)
	case m.Model == GPU:
		s.Blocks = min(s.Blocks, max(busyGrid*m.Processors, ceilDiv(l.Grid.items, workspaceRounds*s.Threads)))
	}
	s.Blocks, s.Threads = max(1, min(s.Blocks, l.Slots())), max(s.Threads, m.WarpSize)
	return s
}

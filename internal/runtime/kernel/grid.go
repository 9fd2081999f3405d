package kernel

import (
	"fmt"
	"math"
)

// A Unit is what a launch gives each of its items.
type Unit uint8

// The units of a Grid.
const (
	PerThread Unit = iota
	PerWarp
	PerBlock
)

// An Option is a setting of a Grid.
type Option uint8

// The options of a Grid.
const (
	Threads Option = iota
	Cost
	MaxBlocks
	numOptions
)

// MaxThreads is the most threads in a block.
const MaxThreads = 1024

const defaultThreads = 256

// A Grid is the size that a launch asks for. The zero Grid has no items.
type Grid struct {
	unit    Unit
	items   int
	options [numOptions]int // 0 where not given
	err     error
}

// NewGrid returns a grid with the product of sizes as its items.
func NewGrid(unit Unit, sizes ...int) Grid {
	g := Grid{unit: unit, items: 1}
	for _, n := range sizes {
		switch {
		case n < 0:
			return Grid{err: fmt.Errorf("launch size %d is negative", n)}
		case n > 0 && g.items > math.MaxInt/n:
			return Grid{err: fmt.Errorf("launch size %d times %d overflows int", g.items, n)}
		}
		g.items *= n
	}
	return g
}

// With returns g with an option set.
func (g Grid) With(o Option, value int) Grid {
	switch {
	case g.err != nil:
	case o == Threads && (value < 1 || value > MaxThreads):
		g.err = fmt.Errorf("a block of %d threads was asked for, but a block has 1 to %d", value, MaxThreads)
	case value < 1:
		name := [...]string{Cost: "Cost", MaxBlocks: "MaxBlocks"}[o]
		g.err = fmt.Errorf("launch option %s is %d, but must be at least 1", name, value)
	}
	g.options[o] = value
	return g
}

// Err returns what is wrong with g, if anything.
func (g Grid) Err() error { return g.err }

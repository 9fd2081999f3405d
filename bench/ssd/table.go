package ssd

import (
	"context"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/suri/suri/bench/internal/harness"
)

// A table is a filled store, and the version that each of its rows should have.
type table struct {
	*folder
	ctx      context.Context
	width    int
	hashed   bool          // whether keys are scattered, or dense
	draw     func() uint64 // a row's number; uniform unless it is replaced
	versions []uint8

	numbers []uint64 // of the batch
	keys    []int64
	rows    []byte
	found   []bool
}

func newTable(env *harness.Env, open opener, rows, width int, hashed bool) (*table, error) {
	f, err := newFolder(env, open)
	if err != nil {
		return nil, err
	}
	batch, random := env.Size((2<<20)/width, 50), rand.New(rand.NewPCG(1, 2))
	t := &table{
		folder: f, ctx: env.Ctx, width: width, hashed: hashed, versions: make([]uint8, rows),
		draw:    func() uint64 { return random.Uint64N(uint64(rows)) },
		numbers: make([]uint64, batch), keys: make([]int64, batch), rows: make([]byte, batch*width), found: make([]bool, batch),
	}
	_, _ = rand.NewChaCha8([32]byte{}).Read(t.rows) // never fails
	for first := 0; first < rows; first += batch {
		for i := range batch {
			t.choose(i, uint64(min(first+i, rows-1)))
		}
		if err := t.write(); err != nil {
			return nil, err
		}
	}
	return t, t.Commit(t.ctx, nil)
}

func (t *table) choose(i int, number uint64) {
	if t.numbers[i], t.keys[i] = number, int64(number); t.hashed {
		t.keys[i] = int64(number * 0x9E3779B97F4A7C15 & (1<<63 - 1))
	}
}

func (t *table) drawBatch() {
	for i := range t.keys {
		t.choose(i, t.draw())
	}
}

// mark is what a row begins with.
func (t *table) mark(number uint64) uint64 { return number<<8 | uint64(t.versions[number]) }

func (t *table) write() error {
	for i, number := range t.numbers {
		t.versions[number]++
		binary.LittleEndian.PutUint64(t.rows[i*t.width:], t.mark(number))
	}
	return t.Set(t.ctx, t.keys, t.rows)
}

func (t *table) setBatch() error {
	t.drawBatch()
	return t.write()
}

func (t *table) getBatch() error {
	t.drawBatch()
	return t.Get(t.ctx, t.keys, t.rows, t.found)
}

func (t *table) check() error {
	if err := t.getBatch(); err != nil {
		return err
	}
	for i, number := range t.numbers {
		if got := binary.LittleEndian.Uint64(t.rows[i*t.width:]); !t.found[i] || got != t.mark(number) {
			return fmt.Errorf("row %d begins %#x, want %#x", t.keys[i], got, t.mark(number))
		}
	}
	return nil
}

// A meter adds up batches and their time.
type meter struct {
	rows int
	time time.Duration
}

// run calls batch until it has dealt with so many rows, and returns the time that took.
func (m *meter) run(t *table, rows int, batch func() error) (time.Duration, error) {
	start := time.Now()
	for end := m.rows + rows; m.rows < end; m.rows += len(t.keys) {
		if err := batch(); err != nil {
			return 0, err
		}
	}
	elapsed := time.Since(start)
	m.time += elapsed
	return elapsed, nil
}

func (m *meter) rate() float64 { return float64(m.rows) / m.time.Seconds() }

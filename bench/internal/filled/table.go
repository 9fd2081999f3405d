package filled

import (
	"context"
	"encoding/binary"
	"fmt"
	"math/rand/v2"

	"github.com/suri/suri/bench/internal/harness"
)

// A Client is what a store and its engine's bare client have in common.
type Client interface {
	Get(ctx context.Context, keys []int64, rows []byte, found []bool) error
	Set(ctx context.Context, keys []int64, rows []byte) error
	Commit(ctx context.Context, metadata []byte) error
}

// A Table is a filled store, and the version that each of its rows should have. Tables of one size
// draw the same batches.
type Table struct {
	Draw func() uint64 // a row's number; uniform unless it is replaced

	client   Client
	ctx      context.Context
	width    int
	hashed   bool // whether keys are scattered, or dense
	versions []uint8

	numbers []uint64 // of the batch
	keys    []int64
	rows    []byte
	found   []bool
}

// New fills and commits an empty store.
func New(env *harness.Env, c Client, rows, width int, hashed bool) *Table {
	batch, random := env.Size((2<<20)/width, 50), rand.New(rand.NewPCG(1, 2))
	t := &Table{
		client: c, ctx: env.Ctx, width: width, hashed: hashed, versions: make([]uint8, rows),
		Draw:    func() uint64 { return random.Uint64N(uint64(rows)) },
		numbers: make([]uint64, batch), keys: make([]int64, batch), rows: make([]byte, batch*width), found: make([]bool, batch),
	}
	_, _ = rand.NewChaCha8([32]byte{}).Read(t.rows) // never fails
	for first := 0; first < rows; first += batch {
		for i := range batch {
			t.choose(i, uint64(min(first+i, rows-1)))
		}
		harness.Require(t.write())
	}
	harness.Require(c.Commit(t.ctx, nil))
	return t
}

// Batch returns the number of rows in a batch.
func (t *Table) Batch() int { return len(t.keys) }

func (t *Table) choose(i int, number uint64) {
	if t.numbers[i], t.keys[i] = number, int64(number); t.hashed {
		t.keys[i] = int64(number * 0x9E3779B97F4A7C15 & (1<<63 - 1))
	}
}

func (t *Table) drawBatch() {
	for i := range t.keys {
		t.choose(i, t.Draw())
	}
}

// mark is what a row begins with.
func (t *Table) mark(number uint64) uint64 { return number<<8 | uint64(t.versions[number]) }

func (t *Table) write() error {
	for i, number := range t.numbers {
		t.versions[number]++
		binary.LittleEndian.PutUint64(t.rows[i*t.width:], t.mark(number))
	}
	return t.client.Set(t.ctx, t.keys, t.rows)
}

// SetBatch writes random rows.
func (t *Table) SetBatch() error {
	t.drawBatch()
	return t.write()
}

// GetBatch reads random rows.
func (t *Table) GetBatch() error {
	t.drawBatch()
	return t.client.Get(t.ctx, t.keys, t.rows, t.found)
}

// Check reads random rows, and says whether each is as it was last written.
func (t *Table) Check() error {
	if err := t.GetBatch(); err != nil {
		return err
	}
	for i, number := range t.numbers {
		if got := binary.LittleEndian.Uint64(t.rows[i*t.width:]); !t.found[i] || got != t.mark(number) {
			return fmt.Errorf("row %d begins %#x, want %#x", t.keys[i], got, t.mark(number))
		}
	}
	return nil
}

package embedding_test

import (
	"context"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/acctest"
	"github.com/suri/suri/embedding"
	"github.com/suri/suri/embedding/store"
	"github.com/suri/suri/stream"
)

func TestMain(m *testing.M) { acctest.Main(m) }

// scaled returns few on the simulated GPU, which is slow, and else many.
func scaled(a acc.Accelerator, many, few int) int {
	if a.Info().Executor == "simt" {
		return few
	}
	return many
}

func open(t *testing.T, a acc.Accelerator, cfg embedding.Config) *embedding.Tables {
	t.Helper()
	if cfg.L1Rows > 0 && cfg.Store == nil {
		cfg.Store = store.NewMemory()
	}
	tables, err := embedding.Open(t.Context(), a, cfg)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, tables.Close()) })
	return tables
}

func stats(t *testing.T, tables *embedding.Tables) embedding.Stats {
	t.Helper()
	s, err := tables.Stats(t.Context())
	require.NoError(t, err)
	return s
}

// A batch is a batch on the host, with the gradient of its output.
type batch struct {
	ids     []int64
	offsets []int32
	weights []float32
	sizes   []int
	grad    []float32
}

func (b batch) upload(t *testing.T, s stream.Stream) embedding.Batch {
	t.Helper()
	return embedding.Batch{
		IDs: acctest.Upload(t, s, b.ids), Offsets: acctest.Upload(t, s, b.offsets),
		Weights: acctest.Upload(t, s, b.weights), Sizes: b.sizes,
	}
}

// features returns the table of each feature.
func features(cfg embedding.Config) (tables []int) {
	for i := range cfg.Tables {
		tables = append(tables, i)
	}
	if cfg.Features != nil {
		return cfg.Features
	}
	return tables
}

// randomBatch returns a batch of about the given number of samples. A few ids are pruned, and low
// ids are popular.
func randomBatch(r *rand.Rand, cfg embedding.Config, samples, maxBag int) batch {
	b := batch{offsets: []int32{0}}
	ragged, output := r.IntN(4) == 0, 0
	for _, table := range features(cfg) {
		size := samples
		if ragged {
			size = r.IntN(samples + 1)
			b.sizes = append(b.sizes, size)
		}
		for range size {
			for range r.IntN(maxBag + 1) {
				id := int64(math.Pow(r.Float64(), 2) * float64(cfg.Tables[table].Rows))
				if r.IntN(20) == 0 {
					id = -1
				}
				b.ids = append(b.ids, id)
			}
			b.offsets = append(b.offsets, int32(len(b.ids)))
		}
		output += size * cfg.Tables[table].Width
	}
	if cfg.Pooling == embedding.None {
		output = len(b.ids) * cfg.Tables[0].Width
	} else if r.IntN(2) == 0 {
		b.weights = randomFloats(r, len(b.ids))
	}
	b.grad = randomFloats(r, output)
	return b
}

// plainBatch returns a batch with a bag for each id, and a gradient of ones.
func plainBatch(width int, ids ...int64) batch {
	b := batch{ids: ids, grad: make([]float32, len(ids)*width)}
	for i := range b.grad {
		b.grad[i] = 1
	}
	return b
}

func count(first, n int64) (ids []int64) {
	for id := range n {
		ids = append(ids, first+id)
	}
	return ids
}

func randomFloats(r *rand.Rand, n int) []float32 {
	xs := make([]float32, n)
	for i := range xs {
		xs[i] = 2*r.Float32() - 1
	}
	return xs
}

// train runs one whole step and returns its output.
func train(t *testing.T, s stream.Stream, tables *embedding.Tables, b batch) []float32 {
	t.Helper()
	out := acctest.Alloc[float32](t, acc.Of(s), len(b.grad))
	require.NoError(t, tables.Prefetch(s, b.upload(t, s)))
	require.NoError(t, tables.Forward(s, out))
	require.NoError(t, tables.Backward(s, acctest.Upload(t, s, b.grad)))
	return acctest.Download(t, s, out)
}

func lookup(t *testing.T, s stream.Stream, tables *embedding.Tables, b batch) []float32 {
	t.Helper()
	out := acctest.Alloc[float32](t, acc.Of(s), len(b.grad))
	require.NoError(t, tables.Lookup(s, out, b.upload(t, s)))
	return acctest.Download(t, s, out)
}

// contents are all the rows of some tables, by table.
type contents struct{ weights, state [][]float32 }

func readAll(t *testing.T, tables *embedding.Tables, cfg embedding.Config) (c contents) {
	t.Helper()
	for i, table := range cfg.Tables {
		weights, state := make([]float32, int(table.Rows)*table.Width), make([]float32, int(table.Rows)*tables.StateWidth(i))
		require.NoError(t, tables.ReadRows(t.Context(), i, 0, weights, state))
		c.weights, c.state = append(c.weights, weights), append(c.state, state)
	}
	return c
}

func requireSameBits(t *testing.T, want, got [][]float32, what string) {
	t.Helper()
	require.Len(t, got, len(want), what)
	for i := range want {
		require.Len(t, got[i], len(want[i]), what)
		for j, x := range want[i] {
			if math.Float32bits(x) != math.Float32bits(got[i][j]) {
				t.Fatalf("%s %d, element %d: got %g, want %g", what, i, j, got[i][j], x)
			}
		}
	}
}

func requireSameRows(t *testing.T, want, got contents) {
	t.Helper()
	requireSameBits(t, want.weights, got.weights, "weights of table")
	requireSameBits(t, want.state, got.state, "state of table")
}

// A hookedStore calls its hooks before it reads or writes, and fails if they do.
type hookedStore struct {
	store.Store
	get, set func(keys []int64) error
}

func (h *hookedStore) Get(ctx context.Context, keys []int64, rows []byte, found []bool) error {
	if h.get != nil {
		if err := h.get(keys); err != nil {
			return err
		}
	}
	return h.Store.Get(ctx, keys, rows, found)
}

func (h *hookedStore) Set(ctx context.Context, keys []int64, rows []byte) error {
	if h.set != nil {
		if err := h.set(keys); err != nil {
			return err
		}
	}
	return h.Store.Set(ctx, keys, rows)
}

package train

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"math"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/comm"
	"github.com/suri/suri/embedding"
	"github.com/suri/suri/internal/npy"
	"github.com/suri/suri/stream"
)

// A model is the tables, with the device memory that a step uses.
type model struct {
	data      *dataset
	tables    *embedding.Tables
	ranks     *comm.Comm // may be nil
	s         stream.Stream
	shapes    []embedding.Table
	dim       int
	batchSize int

	examples  acc.Buffer[example]
	order     acc.Buffer[int32]   // the indices of the examples of the current pass
	residuals acc.Buffer[float32] // one for each of order

	// For one batch.
	ids             acc.Buffer[int64]
	rows, gradients acc.Buffer[float32]
}

func openModel(ctx context.Context, a acc.Accelerator, data *dataset, cfg Config) (*model, error) {
	return newModel(ctx, a, data, tableConfig(tableShapes(data, cfg.Dim), cfg), cfg.Batch)
}

func newModel(ctx context.Context, a acc.Accelerator, data *dataset, tables embedding.Config, batchSize int) (m *model, err error) {
	m = &model{data: data, ranks: tables.Ranks, shapes: tables.Tables, dim: tables.Tables[userVectors].Width, batchSize: min(batchSize, len(data.training))}
	if m.s, err = a.NewStream(stream.WithName("train")); err != nil {
		return nil, err
	}
	if m.tables, err = embedding.Open(ctx, a, tables); err != nil {
		return nil, errors.Join(err, m.s.Close())
	}
	m.examples = acc.AllocOn[example](m.s, len(data.examples))
	m.order = acc.AllocOn[int32](m.s, len(data.training))
	m.residuals = acc.AllocOn[float32](m.s, len(data.training))
	m.ids = acc.AllocOn[int64](m.s, m.batchSize*tableCount)
	m.rows = acc.AllocOn[float32](m.s, m.batchSize*factorsWidth(m.dim))
	m.gradients = acc.AllocOn[float32](m.s, m.rows.Len())
	acc.Upload(m.s, m.examples, data.examples)
	return m, nil
}

func tableShapes(data *dataset, dim int) []embedding.Table {
	bound := float32(0.01 * math.Sqrt(3)) // gives a standard deviation of 0.01
	small, zero := embedding.Init{Low: -bound, High: bound}, embedding.Init{Zeros: 1}
	users, items := int64(data.users), int64(data.items)
	return []embedding.Table{
		userVectors: {Rows: users, Width: dim, Init: small},
		itemVectors: {Rows: items, Width: dim, Init: small},
		userBiases:  {Rows: users, Width: 1, Init: zero},
		itemBiases:  {Rows: items, Width: 1, Init: zero},
	}
}

func tableConfig(shapes []embedding.Table, cfg Config) embedding.Config {
	if cfg.Ranks != nil {
		cfg.Shards = 1
	}
	// A cache this large holds every row, and more lines would only waste memory.
	ample := 256 * cfg.Shards
	for _, shape := range shapes {
		ample += 4 * int(shape.Rows)
	}
	if cfg.L1Rows == 0 {
		cfg.L2Rows = 0 // nothing leaves device memory
	}
	return embedding.Config{
		Tables:    shapes,
		Optimizer: embedding.Optimizer{Method: embedding.RowwiseAdagrad, LearningRate: float32(cfg.LearningRate)},
		Bounds:    embedding.Fatal,
		NonFinite: embedding.FailNonFinite,
		Seed:      cfg.Seed,
		L1Rows:    min(cfg.L1Rows, ample),
		L2Rows:    min(cfg.L2Rows, ample),
		Store:     cfg.Store,
		Shards:    cfg.Shards,
		Ranks:     cfg.Ranks,
		OpenStore: cfg.OpenStore,
	}
}

func (m *model) close() error {
	err := cmp.Or(m.tables.Close(), m.s.Close())
	m.examples.Free()
	m.order.Free()
	m.residuals.Free()
	m.ids.Free()
	m.rows.Free()
	m.gradients.Free()
	return err
}

// checksum hashes each row's weights and optimizer state, table by table.
func (m *model) checksum(ctx context.Context) (string, error) {
	hash := sha256.New()
	var encoded []byte
	for table := range m.shapes {
		err := m.visitRows(ctx, table, func(weights, state []float32) {
			encoded = npy.AppendValues(npy.AppendValues(encoded[:0], weights), state)
			hash.Write(encoded)
		})
		if err != nil {
			return "", err
		}
	}
	return hex.EncodeToString(hash.Sum(nil)[:16]), nil
}

// visitRows calls visit for each row of a table, in order.
func (m *model) visitRows(ctx context.Context, table int, visit func(weights, state []float32)) error {
	rows, width, stateWidth := int(m.shapes[table].Rows), m.shapes[table].Width, m.tables.StateWidth(table)
	chunk := max(1, (1<<20)/m.dim)
	for first := 0; first < rows; first += chunk {
		n := min(chunk, rows-first)
		weights, state := make([]float32, n*width), make([]float32, n*stateWidth)
		if err := m.tables.ReadRows(ctx, table, int64(first), weights, state); err != nil {
			return err
		}
		for i := range n {
			visit(weights[i*width:][:width], state[i*stateWidth:][:stateWidth])
		}
	}
	return nil
}

package main

import (
	"hash/fnv"

	"github.com/suri/suri/acc/device"
	"github.com/suri/suri/embedding"
	"github.com/suri/suri/embedding/store"
)

// The tables, in the order of a batch's features.
const (
	users = iota
	ads
	sites
	tableCount
)

const (
	dim   = 8         // of a user's and of an ad's vector
	width = 2*dim + 1 // of a sample's output: those two, and the site's bias
)

func config(st store.Store) embedding.Config {
	vectors := embedding.Table{Hashed: true, Width: dim, Init: embedding.Init{Low: -0.3, High: 0.3}, ZeroUnseen: true}
	biases := embedding.Table{Hashed: true, Width: 1, Init: embedding.Init{Zeros: 1}, LearningRate: 0.1}
	return embedding.Config{
		Tables:    []embedding.Table{users: vectors, ads: vectors, sites: biases},
		Optimizer: embedding.Optimizer{Method: embedding.RowwiseAdagrad, LearningRate: 0.3},
		NonFinite: embedding.FailNonFinite,
		L1Rows:    1 << 13,
		L2Rows:    1 << 16,
		Store:     st,
	}
}

// id hashes a name. Dropping the lowest bit keeps it from being -1, which stands for no id.
func id(name string) int64 {
	h := fnv.New64a()
	h.Write([]byte(name))
	return int64(h.Sum64() &^ 1)
}

// predict returns the chance of a click, from a sample's output. The kernel and the server both call it.
func predict(sample []float32) float32 {
	logit := sample[2*dim]
	for k := range dim {
		logit += sample[k] * sample[dim+k]
	}
	return 1 / (1 + device.Exp(-logit))
}

// learn sets the gradient of each sample's log loss, and adds the losses to total.
//
//suri:kernel
func learn(t *device.Thread, grad, total, out []float32, clicked []bool) {
	var loss float32
	for i := range t.Grid(len(clicked)) {
		sample, g := out[i*width:(i+1)*width], grad[i*width:(i+1)*width]
		miss := predict(sample)
		if clicked[i] {
			miss--
		}
		for k := range dim {
			g[k], g[dim+k] = miss*sample[dim+k], miss*sample[k]
		}
		g[2*dim] = miss
		loss -= device.Log(max(1-device.Abs(miss), 1e-7))
	}
	if loss = device.WarpSum(t, loss); t.FirstInWarp() {
		device.AtomicAdd(&total[0], loss)
	}
}

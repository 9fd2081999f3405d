package heldout

import (
	"math"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/bench/internal/twin"
)

func init() {
	const set = twin.Set("heldout")
	set.AddWithISPC("align", setupAlign)
	set.AddWithISPC("kmeans", setupKMeans)
	set.AddWithISPC("kinetics", setupKinetics)
	set.AddWithISPC("advect", setupAdvect)
	set.AddWithISPC("bilateral", setupBilateral)
	set.AddWithISPC("relax", setupRelax)
}

func setupAlign(c *twin.Case) func() {
	n := twin.Num(c, "n", c.Size(1<<17, 101))
	offsets := twin.Offsets(2*n, func(read int) int { return longestRead - int(9*twin.Random(read, 1)) })
	start, bases := twin.In(c, "start", offsets), twin.In(c, "bases", twin.Uniform[uint8](int(offsets[2*n]), 2, 0, 4))
	distance := twin.Out[int32](c, "distance", n)
	return func() { launchAlign(c.Stream, acc.Over(n), distance, bases, start) }
}

func setupKMeans(c *twin.Case) func() {
	c.Strays = 1e-4 // two centres may be all but equally near
	n, k, dims := twin.Num(c, "n", c.Size(1<<18, 301)), twin.Num(c, "k", 48), twin.Num(c, "dims", 10)
	points, centres := twin.In(c, "points", twin.Uniform[float32](n*dims, 1, 0, 1)), twin.In(c, "centres", twin.Uniform[float32](k*dims, 2, 0, 1))
	cluster := twin.Out[int32](c, "cluster", n)
	return func() { launchKMeans(c.Stream, acc.Over(n), cluster, points, centres, dims) }
}

func setupKinetics(c *twin.Case) func() {
	c.Tolerance = 1e-4
	n, steps, dt := twin.Num(c, "n", c.Size(1<<17, 101)), twin.Num[int32](c, "steps", 20), twin.Num[float32](c, "dt", 0.001)
	reactions := twin.In(c, "reactions", twin.Fill(twin.Num(c, "count", 9), func(k int) reaction {
		random := func(salt int) float32 { return float32(twin.Random(k, salt)) }
		return reaction{int32(k % species), int32((k + 1) % species), int32((k + 2 + k/species) % species), 1 + 4*random(1), 1 + 2*random(2), random(3)}
	}))
	mixture := twin.InOut(c, "mixture", twin.Uniform[float32](species*n, 4, 0.1, 1))
	temperature := twin.InOut(c, "temperature", twin.Uniform[float32](n, 5, 1, 1))
	return func() { launchKinetics(c.Stream, acc.Over(n), mixture, temperature, reactions, steps, dt) }
}

func setupAdvect(c *twin.Case) func() {
	c.Tolerance = 1e-4
	n, dt := twin.Num(c, "n", c.Size(160, 19)), twin.Num[float32](c, "dt", 2.5)
	wave := twin.Fill(n, func(i int) float32 { return float32(math.Sin(2 * math.Pi * float64(i) / float64(n))) })
	flow := func(name string, a, b int) acc.Buffer[float32] {
		return twin.In(c, name, twin.Fill(n*n*n, func(i int) float32 { return wave[i/a%n] + wave[(i/b+n/4)%n] }))
	}
	u, v, w := flow("u", n*n, n), flow("v", 1, n*n), flow("w", n, 1)
	in, out := boxBuffers{twin.In(c, "in", twin.Uniform[float32](n*n*n, 1, 0, 1)), n}, twin.Out[float32](c, "out", n*n*n)
	return func() { launchAdvect(c.Stream, acc.Over3(n, n, n), out, in, u, v, w, dt) }
}

func setupBilateral(c *twin.Case) func() {
	c.Tolerance = 1e-4
	width, height := twin.Num(c, "width", c.Size(1600, 45)), twin.Num(c, "height", c.Size(1000, 19))
	space, tone := twin.Num[float32](c, "space", 0.2), twin.Num[float32](c, "tone", 0.001)
	in, out := twin.In(c, "in", twin.Uniform[uint8](width*height, 1, 0, 256)), twin.Out[float32](c, "out", width*height)
	return func() { launchBilateral(c.Stream, acc.Over2(height, width), out, in, width, height, space, tone) }
}

func setupRelax(c *twin.Case) func() {
	n := twin.Num(c, "n", c.Size(1<<20, 301))
	offsets := twin.Offsets(n, func(v int) int { return 2 + int(13*twin.Random(v, 1)) })
	arcs := make([]edge, offsets[n])
	distance := twin.In(c, "distance", twin.Fill(n, func(v int) int32 {
		for e := int(offsets[v]); e < int(offsets[v+1]); e++ { // from nearby, as in a map of roads
			arcs[e] = edge{int32((v + int(4000*twin.Random(e, 2))) % n), 1 + int32(100*twin.Random(e, 3))}
		}
		return max(int32(1300*twin.Random(v, 4))-300, unreached)
	}))
	first, edges := twin.In(c, "first", offsets), twin.In(c, "edges", arcs)
	next, parent := twin.Out[int32](c, "next", n), twin.Out[int32](c, "parent", n)
	return func() { launchRelax(c.Stream, acc.Over(n), next, parent, distance, first, edges) }
}

package fields

import (
	"github.com/suri/suri/acc"
	"github.com/suri/suri/bench/internal/twin"
)

func init() {
	const set = twin.Set("fields")
	set.AddWithISPC("blur", setupBlur)
	set.AddWithISPC("pagerank", setupPageRank)
	set.AddWithISPC("raytrace", setupRayTrace)
	set.AddWithISPC("tridiagonal", setupTridiagonal)
	set.AddWithISPC("transport", setupTransport)
	set.AddWithISPC("assemble", setupAssemble)
}

func setupBlur(c *twin.Case) func() {
	c.Tolerance = 1e-5
	width, height, radius := twin.Num(c, "width", c.Size(2560, 45)), twin.Num(c, "height", c.Size(1440, 19)), twin.Num(c, "radius", 3)
	in := imageBuffers{twin.In(c, "in", twin.Uniform[float32](width*height, 1, 0, 1)), width, height}
	weights := twin.In(c, "weights", twin.Uniform[float32]((2*radius+1)*(2*radius+1), 2, 0, 0.04))
	out := twin.Out[float32](c, "out", width*height)
	return func() { launchBlur(c.Stream, acc.Over2(height, width), out, in, weights, radius) }
}

func setupPageRank(c *twin.Case) func() {
	c.Tolerance = 1e-5
	n, damping := twin.Num(c, "n", c.Size(1<<19, 301)), twin.Num[float32](c, "damping", 0.85)
	offsets := twin.Offsets(n, func(page int) int { return int(1 / (0.01 + 0.15*twin.Random(page, 1))) })
	sources := twin.Fill(int(offsets[n]), func(k int) int32 {
		r := twin.Random(k, 2)
		return int32(r * r * float64(n)) // a few pages have many links
	})
	degrees := make([]int32, n)
	for _, from := range sources {
		degrees[from]++
	}
	first, links, degree := twin.In(c, "first", offsets), twin.In(c, "links", sources), twin.In(c, "degree", degrees)
	rank, next := twin.In(c, "rank", twin.Uniform[float32](n, 3, 0.5, 1)), twin.Out[float32](c, "next", n)
	return func() { launchPageRank(c.Stream, acc.Over(n), next, rank, first, links, degree, damping) }
}

func setupRayTrace(c *twin.Case) func() {
	c.Tolerance, c.Strays = 1e-3, 0.01 // a ray may graze a sphere or miss it
	n, count, bounces := twin.Num(c, "n", c.Size(1024, 43)), twin.Num(c, "count", 40), twin.Num(c, "bounces", 3)
	spheres := twin.In(c, "spheres", twin.Fill(count, func(k int) sphere {
		random := func(salt int) float32 { return float32(twin.Random(k, salt)) }
		return sphere{vec{8*random(1) - 4, 8*random(2) - 4, 7 + 5*random(3)}, 0.4 + 0.6*random(4), 0.3 + 0.7*random(5)}
	}))
	out := twin.Out[float32](c, "out", n*n)
	return func() { launchRayTrace(c.Stream, acc.Over2(n, n), out, spheres, n, bounces) }
}

func setupTridiagonal(c *twin.Case) func() {
	c.Tolerance = 1e-12
	rows, cols := twin.Num(c, "rows", c.Size(60, 9)), twin.Num(c, "cols", c.Size(300*300, 77))
	old, k := twin.In(c, "old", twin.Uniform[float64](rows*cols, 1, 0, 1)), twin.In(c, "k", twin.Uniform[float64](rows*cols, 2, 0.5, 2))
	u, upper := twin.Out[float64](c, "u", rows*cols), twin.Out[float64](c, "upper", rows*cols)
	return func() { launchTridiagonal(c.Stream, acc.Over(cols), u, upper, old, k, rows, cols) }
}

func setupTransport(c *twin.Case) func() {
	c.Tolerance, c.Strays = 1e-4, 0.002 // a neutron on a boundary may be in either layer
	n, freePath := twin.Num(c, "n", c.Size(1<<19, 1001)), twin.Num[float32](c, "free_path", 1.5)
	layers := twin.In(c, "layers", twin.Fill(twin.Num(c, "thickness", 16), func(k int) layer {
		return layer{float32(0.01 + 0.04*twin.Random(k, 1)), float32(0.5 + 0.5*twin.Random(k, 2))}
	}))
	depth, scatters := twin.Out[float32](c, "depth", n), twin.Out[int32](c, "scatters", n)
	return func() { launchTransport(c.Stream, acc.Over(n), depth, scatters, layers, freePath) }
}

func setupAssemble(c *twin.Case) func() {
	c.Tolerance = 1e-9
	m := c.Size(1000, 13)
	n, side := twin.Num(c, "n", m*m), m+1
	nodes := twin.In(c, "nodes", twin.Fill(side*side, func(i int) node {
		return node{float64(i%side) + 0.3*twin.Random(i, 1), float64(i/side) + 0.3*twin.Random(i, 2)}
	}))
	elements := twin.In(c, "elements", twin.Fill(n, func(e int) [4]int32 {
		low, high := int32(e/m*side+e%m), int32((e/m+1)*side+e%m)
		return [4]int32{low, low + 1, high + 1, high}
	}))
	u, residual := twin.In(c, "u", twin.Uniform[float64](side*side, 3, 0, 1)), twin.Out[float64](c, "residual", side*side)
	return func() { launchAssemble(c.Stream, acc.Over(n), residual, u, nodes, elements) }
}

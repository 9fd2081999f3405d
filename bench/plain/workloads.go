package plain

import (
	"fmt"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/bench/internal/twin"
	"github.com/suri/suri/stream"
)

func init() {
	const set = twin.Set("plain")
	set.AddWithISPC("lbm_ghost", lattice(LaunchLbmGhost, 2))
	set.AddWithISPC("lbm_periodic", lattice(LaunchLbmPeriodic, 0))
	set.AddWithISPC("pic_push", setupPush)
	set.AddWithISPC("lj", setupLJ)
	set.AddWithISPC("blackscholes", setupBlackScholes)
	set.AddWithISPC("bude", setupBude)
	set.AddWithISPC("xsbench", setupLookup)
	set.AddWithISPC("mandel", setupMandel)

	set.Add("pic_deposit", setupDeposit)
	set.Add("spmv27", product(meshMatrix, LaunchSpmv, acc.Over))
	set.Add("spmv27_warp", product(meshMatrix, LaunchSpmvWarp, acc.Warps))
	set.Add("spmvpl", product(powerLawMatrix, LaunchSpmv, acc.Over))
	set.Add("spmvpl_warp", product(powerLawMatrix, LaunchSpmvWarp, acc.Warps))
	set.Add("stencil7", setupStencil7)
	set.Add("stencil25", setupStencil25)
}

type (
	floats  = acc.Buffer[float32]
	doubles = acc.Buffer[float64]
	indices = acc.Buffer[int32]
)

// lattice sets up a lattice Boltzmann step that leaves out so many ghost cells along each axis.
func lattice(launch func(stream.Stream, acc.Grid, floats, floats, int, float32), ghosts int) twin.Setup {
	return func(c *twin.Case) func() {
		c.Tolerance = 1e-6
		n, omega := twin.Num(c, "n", c.Size(130, 21)), twin.Num[float32](c, "omega", 1.7)
		cells := n * n * n
		src := twin.In(c, "src", twin.Fill(19*cells, func(i int) float32 { return wq[i/cells] * float32(1+0.1*twin.Random(i, 1)) }))
		dst := twin.Out[float32](c, "dst", 19*cells)
		return func() { launch(c.Stream, acc.Over3(n-ghosts, n-ghosts, n-ghosts), dst, src, n, omega) }
	}
}

// plasma puts eight particles in each cell of a mesh with g nodes along each axis.
func plasma(c *twin.Case, pass func(*twin.Case, string, []float32) floats) (p ParticlesBuffers, n, g int) {
	m := c.Size(64, 5)
	n, g = twin.Num(c, "n", 8*m*m*m), twin.Num(c, "g", m+1)
	position := func(name string, stride, salt int) floats {
		return pass(c, name, twin.Fill(n, func(i int) float32 { return float32(float64(i/8/stride%m) + 0.99*twin.Random(i, salt)) }))
	}
	momentum := func(name string, salt int) floats { return pass(c, name, twin.Uniform[float32](n, salt, -0.5, 1)) }
	return ParticlesBuffers{
		X: position("x", 1, 1), Y: position("y", m, 2), Z: position("z", m*m, 3),
		Ux: momentum("ux", 4), Uy: momentum("uy", 5), Uz: momentum("uz", 6),
	}, n, g
}

func vectors(c *twin.Case, name string, n, salt int, low, width float64) acc.Buffer[V3] {
	return acc.Cast[V3](twin.In(c, name, twin.Uniform[float32](3*n, salt, low, width)))
}

func setupPush(c *twin.Case) func() {
	c.Tolerance, c.Strays = 1e-5, 1e-5 // a particle on the boundary may wrap or not
	p, n, g := plasma(c, twin.InOut)
	e, b := vectors(c, "e", g*g*g, 7, -0.5, 1), vectors(c, "b", g*g*g, 8, -0.5, 1)
	qm, dt := twin.Num[float32](c, "qm", -1), twin.Num[float32](c, "dt", 0.002)
	return func() { LaunchPush(c.Stream, acc.Over(n), p, e, b, g, qm, dt) }
}

func setupDeposit(c *twin.Case) func() {
	c.Tolerance = 1e-5
	p, n, g := plasma(c, twin.In)
	rho, cur := twin.Out[float32](c, "rho", g*g*g), acc.Cast[V3](twin.Out[float32](c, "cur", 3*g*g*g))
	q := twin.Num[float32](c, "q", 0.5)
	return func() { LaunchDeposit(c.Stream, acc.Over(n), p, rho, cur, g, q) }
}

// meshMatrix couples each cell of a cube to the 27 around it.
func meshMatrix(c *twin.Case) (ptr, col []int32) {
	m := c.Size(96, 7)
	ptr, col = []int32{0}, make([]int32, 0, 27*m*m*m)
	for r := range m * m * m {
		x, y, z := r%m, r/m%m, r/m/m
		for k := max(z-1, 0); k < min(z+2, m); k++ {
			for j := max(y-1, 0); j < min(y+2, m); j++ {
				for i := max(x-1, 0); i < min(x+2, m); i++ {
					col = append(col, int32((k*m+j)*m+i))
				}
			}
		}
		ptr = append(ptr, int32(len(col)))
	}
	return ptr, col
}

// powerLawMatrix has random columns, and rows of 1 to 4,000 entries.
func powerLawMatrix(c *twin.Case) (ptr, col []int32) {
	n := c.Size(1<<19, 500)
	ptr = twin.Offsets(n, func(r int) int { return int(2 / (twin.Random(r, 3) + 0.0005)) })
	return ptr, twin.Uniform[int32](int(ptr[n]), 4, 0, float64(n))
}

func product(
	matrix func(*twin.Case) (ptr, col []int32),
	launch func(stream.Stream, acc.Grid, doubles, indices, indices, doubles, doubles),
	size func(int) acc.Grid,
) twin.Setup {
	return func(c *twin.Case) func() {
		c.Tolerance = 1e-12
		offsets, columns := matrix(c)
		n := twin.Num(c, "n", len(offsets)-1)
		ptr, col := twin.In(c, "ptr", offsets), twin.In(c, "col", columns)
		val, x := twin.In(c, "val", twin.Uniform[float64](len(columns), 1, 0, 1)), twin.In(c, "x", twin.Uniform[float64](n, 2, 0, 1))
		y := twin.Out[float64](c, "y", n)
		return func() { launch(c.Stream, size(n), y, ptr, col, val, x) }
	}
}

func setupLJ(c *twin.Case) func() {
	const width = 80
	c.Tolerance = 1e-10
	m := c.Size(64, 7)
	n := twin.Num(c, "n", m*m*m)
	si, sk := width, 1
	if c.CUDA() { // neighbouring threads read neighbouring entries
		si, sk = 1, n
	}
	neighbours := make([]int32, n*width)
	count := twin.In(c, "count", twin.Fill(n, func(i int) (found int32) {
		ix, iy, iz := i%m, i/m%m, i/m/m
		for d := range 125 {
			dx, dy, dz := d%5-2, d/5%5-2, d/25-2
			x, y, z, r2 := ix+dx, iy+dy, iz+dz, dx*dx+dy*dy+dz*dz
			if r2 > 0 && r2 <= 6 && min(x, y, z) >= 0 && max(x, y, z) < m {
				neighbours[i*si+int(found)*sk] = int32((z*m+y)*m + x)
				found++
			}
		}
		return found
	}))
	pos := twin.In(c, "pos", twin.Fill(n, func(i int) D3 {
		at := func(site, salt int) float64 { return 1.1*float64(site%m) + 0.2*twin.Random(i, salt) }
		return D3{at(i, 1), at(i/m, 2), at(i/m/m, 3)}
	}))
	neigh, force := twin.In(c, "neigh", neighbours), acc.Cast[D3](twin.Out[float64](c, "force", 3*n))
	si, sk, cut2 := twin.Num(c, "si", si), twin.Num(c, "sk", sk), twin.Num(c, "cut2", 6.25)
	return func() { LaunchLJ(c.Stream, acc.Over(n), force, pos, count, neigh, si, sk, cut2) }
}

func setupBlackScholes(c *twin.Case) func() {
	c.Tolerance = 1e-4
	n := twin.Num(c, "n", c.Size(1<<22, 1001))
	spot, strike := twin.In(c, "spot", twin.Uniform[float32](n, 1, 20, 30)), twin.In(c, "strike", twin.Uniform[float32](n, 2, 20, 30))
	years, put := twin.In(c, "years", twin.Uniform[float32](n, 3, 0.25, 5)), twin.In(c, "put", twin.Uniform[int32](n, 4, 0, 2))
	price, r, v := twin.Out[float32](c, "price", n), twin.Num[float32](c, "r", 0.02), twin.Num[float32](c, "v", 0.3)
	return func() { LaunchBlackScholes(c.Stream, acc.Over(n), price, spot, strike, years, put, r, v) }
}

func setupBude(c *twin.Case) func() {
	c.Tolerance = 1e-4
	n, m := twin.Num(c, "n", c.Size(1<<17, 101)), twin.Num(c, "m", 256)
	pose, atom := vectors(c, "pose", n, 1, 0, 10), vectors(c, "atom", m, 2, 0, 10)
	charge, energy := twin.In(c, "charge", twin.Uniform[float32](m, 3, -0.5, 1)), twin.Out[float32](c, "energy", n)
	return func() { LaunchBude(c.Stream, acc.Over(n), energy, pose, atom, charge) }
}

func setupLookup(c *twin.Case) func() {
	const nuclides, materials = 68, 12
	c.Tolerance = 1e-10
	n := c.Size(1<<18, 301)
	if c.OneCore {
		n /= 8 // all of them would take seconds
	}
	n, points, width := twin.Num(c, "n", n), twin.Num(c, "points", c.Size(11303, 50)), twin.Num(c, "width", 34)
	grid := twin.In(c, "grid", twin.Fill(nuclides*points, func(i int) (p Point) {
		p.Energy = (float64(i%points) - 1 + 0.9*twin.Random(i, 1)) / float64(points-2)
		for x := range p.XS {
			p.XS[x] = twin.Random(i, 2+x)
		}
		return p
	}))
	nnuc := twin.In(c, "nnuc", []int32{34, 5, 4, 4, 27, 21, 21, 21, 21, 21, 9, 9})
	mats := twin.In(c, "mats", twin.Uniform[int32](materials*width, 8, 0, nuclides))
	conc, out := twin.In(c, "conc", twin.Uniform[float64](materials*width, 9, 0, 1)), twin.Out[float64](c, "out", n)
	return func() { LaunchLookup(c.Stream, acc.Over(n), out, grid, points, nnuc, mats, conc, width) }
}

func cube(c *twin.Case) (out, in doubles, n int) {
	c.Tolerance = 1e-12
	n = twin.Num(c, "n", c.Size(264, 27))
	return twin.Out[float64](c, "out", n*n*n), twin.In(c, "in", twin.Uniform[float64](n*n*n, 1, 0, 1)), n
}

func setupStencil7(c *twin.Case) func() {
	out, in, n := cube(c)
	a, b := twin.Num(c, "a", 0.4), twin.Num(c, "b", 0.1)
	return func() { LaunchStencil7(c.Stream, acc.Over3(n-2, n-2, n-2), out, in, n, a, b) }
}

func setupStencil25(c *twin.Case) func() {
	out, in, n := cube(c)
	w := [5]float64{-8.5, 1.6, -0.2, 0.025, -0.002}
	for r, weight := range w {
		twin.Num(c, fmt.Sprint("w", r), weight)
	}
	return func() {
		LaunchStencil25(c.Stream, acc.Over3(n-8, n-8, n-8), ViewBuffers{out, n, n}, ViewBuffers{in, n, n}, n, w)
	}
}

func setupMandel(c *twin.Case) func() {
	c.Strays = 1e-3
	n, limit := twin.Num(c, "n", c.Size(1024, 67)), twin.Num(c, "limit", 256)
	out := twin.Out[int32](c, "out", n*n)
	return func() { LaunchMandel(c.Stream, acc.Over2(n, n), out, n, limit) }
}

package plain

import "github.com/suri/suri/acc/device"

var cx = [19]int{0, 1, -1, 0, 0, 0, 0, 1, -1, 1, -1, 1, -1, 1, -1, 0, 0, 0, 0}
var cy = [19]int{0, 0, 0, 1, -1, 0, 0, 1, -1, -1, 1, 0, 0, 0, 0, 1, -1, 1, -1}
var cz = [19]int{0, 0, 0, 0, 0, 1, -1, 0, 0, 0, 0, 1, -1, -1, 1, 1, -1, -1, 1}
var wq = [19]float32{1. / 3, 1. / 18, 1. / 18, 1. / 18, 1. / 18, 1. / 18, 1. / 18,
	1. / 36, 1. / 36, 1. / 36, 1. / 36, 1. / 36, 1. / 36, 1. / 36, 1. / 36, 1. / 36, 1. / 36, 1. / 36, 1. / 36}

func collide(f *[19]float32, omega float32) {
	var rho, ux, uy, uz float32
	for q := range 19 {
		rho += f[q]
		ux += float32(cx[q]) * f[q]
		uy += float32(cy[q]) * f[q]
		uz += float32(cz[q]) * f[q]
	}
	ux, uy, uz = ux/rho, uy/rho, uz/rho
	usq := 1.5 * (ux*ux + uy*uy + uz*uz)
	for q := range 19 {
		cu := 3 * (float32(cx[q])*ux + float32(cy[q])*uy + float32(cz[q])*uz)
		feq := wq[q] * rho * (1 + cu + 0.5*cu*cu - usq)
		f[q] += omega * (feq - f[q])
	}
}

// LbmGhost streams and collides the inner cells of an n by n by n lattice.
//
//suri:kernel
func LbmGhost(t *device.Thread, dst, src []float32, n int, omega float32) {
	cells := n * n * n
	for c := range t.Grid3(n-2, n-2, n-2) {
		z, y, x := c.Plane+1, c.Row+1, c.Col+1
		var f [19]float32
		for q := range 19 {
			f[q] = src[q*cells+((z-cz[q])*n+y-cy[q])*n+x-cx[q]]
		}
		collide(&f, omega)
		for q := range 19 {
			dst[q*cells+(z*n+y)*n+x] = f[q]
		}
	}
}

// LbmPeriodic streams and collides every cell of a lattice that wraps around.
//
//suri:kernel
func LbmPeriodic(t *device.Thread, dst, src []float32, n int, omega float32) {
	cells := n * n * n
	for c := range t.Grid3(n, n, n) {
		z, y, x := c.Plane, c.Row, c.Col
		var f [19]float32
		for q := range 19 {
			xs, ys, zs := (x-cx[q]+n)%n, (y-cy[q]+n)%n, (z-cz[q]+n)%n
			f[q] = src[q*cells+(zs*n+ys)*n+xs]
		}
		collide(&f, omega)
		for q := range 19 {
			dst[q*cells+(z*n+y)*n+x] = f[q]
		}
	}
}

// A Vec is a vector in space.
type Vec[T device.Float] struct{ X, Y, Z T }

// Add returns a + b.
func (a Vec[T]) Add(b Vec[T]) Vec[T] { return Vec[T]{a.X + b.X, a.Y + b.Y, a.Z + b.Z} }

// Sub returns a - b.
func (a Vec[T]) Sub(b Vec[T]) Vec[T] { return Vec[T]{a.X - b.X, a.Y - b.Y, a.Z - b.Z} }

// Scale returns s times a.
func (a Vec[T]) Scale(s T) Vec[T] { return Vec[T]{a.X * s, a.Y * s, a.Z * s} }

// Dot returns the scalar product.
func (a Vec[T]) Dot(b Vec[T]) T { return a.X*b.X + a.Y*b.Y + a.Z*b.Z }

// Cross returns the vector product.
func (a Vec[T]) Cross(b Vec[T]) Vec[T] {
	return Vec[T]{a.Y*b.Z - a.Z*b.Y, a.Z*b.X - a.X*b.Z, a.X*b.Y - a.Y*b.X}
}

// V3 is a vector in single precision.
type V3 = Vec[float32]

// Particles holds positions and momenta.
type Particles struct{ X, Y, Z, Ux, Uy, Uz []float32 }

func gather(f []V3, g int, x, y, z float32) V3 {
	i, j, k := int(x), int(y), int(z)
	fx, fy, fz := x-float32(i), y-float32(j), z-float32(k)
	wx, wy, wz := [2]float32{1 - fx, fx}, [2]float32{1 - fy, fy}, [2]float32{1 - fz, fz}
	var r V3
	for c := range 2 {
		for b := range 2 {
			for a := range 2 {
				r = r.Add(f[((k+c)*g+j+b)*g+i+a].Scale(wx[a] * wy[b] * wz[c]))
			}
		}
	}
	return r
}

func wrap(x, l float32) float32 {
	if x < 0 {
		x += l
	}
	if x >= l {
		x -= l
	}
	return x
}

// Push moves each particle by one relativistic Boris step in the fields e and b.
//
//suri:kernel
func Push(t *device.Thread, p Particles, e, b []V3, g int, qm, dt float32) {
	l, h := float32(g-1), 0.5*qm*dt
	for i := range t.Grid(len(p.X)) {
		x, y, z := p.X[i], p.Y[i], p.Z[i]
		E, B := gather(e, g, x, y, z), gather(b, g, x, y, z)
		um := V3{p.Ux[i], p.Uy[i], p.Uz[i]}.Add(E.Scale(h))
		tv := B.Scale(h / device.Sqrt(1+um.Dot(um)))
		sv := tv.Scale(2 / (1 + tv.Dot(tv)))
		u := um.Add(um.Add(um.Cross(tv)).Cross(sv)).Add(E.Scale(h))
		s := dt / device.Sqrt(1+u.Dot(u))
		p.Ux[i], p.Uy[i], p.Uz[i] = u.X, u.Y, u.Z
		p.X[i], p.Y[i], p.Z[i] = wrap(x+u.X*s, l), wrap(y+u.Y*s, l), wrap(z+u.Z*s, l)
	}
}

// Deposit adds each particle's charge and current to the corners of its cell.
//
//suri:kernel
func Deposit(t *device.Thread, p Particles, rho []float32, cur []V3, g int, q float32) {
	for n := range t.Grid(len(p.X)) {
		x, y, z := p.X[n], p.Y[n], p.Z[n]
		u := V3{p.Ux[n], p.Uy[n], p.Uz[n]}
		v := u.Scale(1 / device.Sqrt(1+u.Dot(u)))
		i, j, k := int(x), int(y), int(z)
		fx, fy, fz := x-float32(i), y-float32(j), z-float32(k)
		wx, wy, wz := [2]float32{1 - fx, fx}, [2]float32{1 - fy, fy}, [2]float32{1 - fz, fz}
		for c := range 2 {
			for b := range 2 {
				for a := range 2 {
					at, w := ((k+c)*g+j+b)*g+i+a, q*wx[a]*wy[b]*wz[c]
					device.AtomicAdd(&rho[at], w)
					device.AtomicAdd(&cur[at].X, w*v.X)
					device.AtomicAdd(&cur[at].Y, w*v.Y)
					device.AtomicAdd(&cur[at].Z, w*v.Z)
				}
			}
		}
	}
}

// Spmv multiplies x by a matrix of compressed sparse rows, a thread to a row.
//
//suri:kernel
func Spmv(t *device.Thread, y []float64, ptr, col []int32, val, x []float64) {
	for r := range t.Grid(len(y)) {
		var sum float64
		for k := ptr[r]; k < ptr[r+1]; k++ {
			sum += val[k] * x[col[k]]
		}
		y[r] = sum
	}
}

// SpmvWarp is [Spmv] with a warp to a row.
//
//suri:kernel
func SpmvWarp(t *device.Thread, y []float64, ptr, col []int32, val, x []float64) {
	for r := range t.Warps(len(y)) {
		lo, hi := int(ptr[r]), int(ptr[r+1])
		var sum float64
		for k := range t.Lanes(hi - lo) {
			sum += val[lo+k] * x[col[lo+k]]
		}
		sum = device.WarpSum(t, sum)
		if t.FirstInWarp() {
			y[r] = sum
		}
	}
}

// D3 is a vector in double precision.
type D3 = Vec[float64]

// LJ sums the Lennard-Jones force on each atom from its list of neighbours.
//
//suri:kernel
func LJ(t *device.Thread, force, pos []D3, count, neigh []int32, si, sk int, cut2 float64) {
	for i := range t.Grid(len(pos)) {
		pi := pos[i]
		var f D3
		for k := range int(count[i]) {
			d := pi.Sub(pos[neigh[i*si+k*sk]])
			if r2 := d.Dot(d); r2 < cut2 {
				s2 := 1 / r2
				s6 := s2 * s2 * s2
				f = f.Add(d.Scale(48 * s6 * (s6 - 0.5) * s2))
			}
		}
		force[i] = f
	}
}

func cnd(x float32) float32 { return 0.5 * (1 + device.Erf(x*0.70710678)) }

// BlackScholes prices European calls and puts.
//
//suri:kernel
func BlackScholes(t *device.Thread, price, spot, strike, years []float32, put []int32, r, v float32) {
	for i := range t.Grid(len(price)) {
		s, k, y := spot[i], strike[i], years[i]
		vs := v * device.Sqrt(y)
		d1 := (device.Log(s/k) + (r+0.5*v*v)*y) / vs
		d2 := d1 - vs
		ke := k * device.Exp(-r*y)
		n1, n2 := cnd(d1), cnd(d2)
		if put[i] != 0 {
			price[i] = ke*(1-n2) - s*(1-n1)
		} else {
			price[i] = s*n1 - ke*n2
		}
	}
}

// Bude sums a screened pair energy over a table of atoms for each pose.
//
//suri:kernel
func Bude(t *device.Thread, energy []float32, pose []V3, atom []V3, charge []float32) {
	for i := range t.Grid(len(pose)) {
		p := pose[i]
		var e float32
		for j := range atom {
			d := p.Sub(atom[j])
			r := device.Sqrt(d.Dot(d) + 0.01)
			if r < 2 {
				e += 2 - r
			}
			e += charge[j] * device.Exp(-0.3*r) / r
		}
		energy[i] = e
	}
}

// A Point holds the cross sections of a nuclide at one energy.
type Point struct {
	Energy float64
	XS     [5]float64
}

// Rng is a linear congruential generator.
type Rng struct{ s uint64 }

// Next returns a number in [0, 1).
func (r *Rng) Next() float64 {
	r.s = (2806196910506780709*r.s + 1) & (1<<63 - 1)
	return float64(r.s) / (1 << 63)
}

func skip(seed, n uint64) Rng {
	a, c, an, cn := uint64(2806196910506780709), uint64(1), uint64(1), uint64(0)
	for ; n > 0; n >>= 1 {
		if n&1 != 0 {
			an *= a
			cn = cn*a + c
		}
		c *= a + 1
		a *= a
	}
	return Rng{(an*seed + cn) & (1<<63 - 1)}
}

func search(g []Point, e float64) int {
	lo, hi := 0, len(g)-1
	for hi-lo > 1 {
		mid := lo + (hi-lo)/2
		if g[mid].Energy > e {
			hi = mid
		} else {
			lo = mid
		}
	}
	return lo
}

// Lookup sums the cross sections of a random material at a random energy.
//
//suri:kernel
func Lookup(t *device.Thread, out []float64, grid []Point, points int, nnuc, mats []int32, conc []float64, width int) {
	for i := range t.Grid(len(out)) {
		rng := skip(1070, 2*uint64(i))
		e := rng.Next()
		m := int(rng.Next() * 12)
		var macro [5]float64
		for j := range int(nnuc[m]) {
			nuc := int(mats[m*width+j])
			g := grid[nuc*points : (nuc+1)*points]
			k := search(g, e)
			lo, hi := &g[k], &g[k+1]
			f := (hi.Energy - e) / (hi.Energy - lo.Energy)
			for x := range 5 {
				macro[x] += conc[m*width+j] * (hi.XS[x] - f*(hi.XS[x]-lo.XS[x]))
			}
		}
		out[i] = macro[0] + macro[1] + macro[2] + macro[3] + macro[4]
	}
}

// Stencil7 mixes each inner cell with its six neighbours.
//
//suri:kernel
func Stencil7(t *device.Thread, out, in []float64, n int, a, b float64) {
	for c := range t.Grid3(n-2, n-2, n-2) {
		i := ((c.Plane+1)*n+c.Row+1)*n + c.Col + 1
		out[i] = a*in[i] + b*(in[i-1]+in[i+1]+in[i-n]+in[i+n]+in[i-n*n]+in[i+n*n])
	}
}

// A View sees a slice as planes of Ny rows of Nx cells.
type View struct {
	Data   []float64
	Ny, Nx int
}

// At returns a cell.
func (v View) At(z, y, x int) float64 { return v.Data[(z*v.Ny+y)*v.Nx+x] }

// Set writes a cell.
func (v View) Set(z, y, x int, f float64) { v.Data[(z*v.Ny+y)*v.Nx+x] = f }

// Stencil25 applies an eighth-order Laplacian to the inner cells.
//
//suri:kernel
func Stencil25(t *device.Thread, out, in View, n int, w [5]float64) {
	for c := range t.Grid3(n-8, n-8, n-8) {
		z, y, x := c.Plane+4, c.Row+4, c.Col+4
		s := w[0] * in.At(z, y, x)
		for r := 1; r <= 4; r++ {
			s += w[r] * (in.At(z, y, x-r) + in.At(z, y, x+r) + in.At(z, y-r, x) + in.At(z, y+r, x) + in.At(z-r, y, x) + in.At(z+r, y, x))
		}
		out.Set(z, y, x, s)
	}
}

// Mandel counts the iterations in which each point escapes the Mandelbrot set.
//
//suri:kernel
func Mandel(t *device.Thread, out []int32, n, limit int) {
	step := 2.5 / float64(n)
	for y, x := range t.Grid2(n, n) {
		cr, ci := -2+float64(x)*step, -1.25+float64(y)*step
		var zr, zi float64
		it := 0
		for it < limit && zr*zr+zi*zi <= 4 {
			zr, zi = zr*zr-zi*zi+cr, 2*zr*zi+ci
			it++
		}
		out[y*n+x] = int32(it)
	}
}

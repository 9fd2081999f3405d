package heldout

import "github.com/suri/suri/acc/device"

const longestRead = 32

// align finds the edit distance between reads 2i and 2i+1, keeping one row of the table.
//
//suri:kernel
func align(t *device.Thread, distance []int32, bases []uint8, start []int32) {
	for i := range t.Grid(len(distance)) {
		a, b := bases[start[2*i]:start[2*i+1]], bases[start[2*i+1]:start[2*i+2]]
		var row [longestRead + 1]int32
		for j := 0; j <= len(b); j++ {
			row[j] = int32(j)
		}
		for k, base := range a {
			diagonal := row[0]
			row[0] = int32(k + 1)
			for j := 1; j <= len(b); j++ {
				if base != b[j-1] {
					diagonal++
				}
				diagonal, row[j] = row[j], min(diagonal, row[j]+1, row[j-1]+1)
			}
		}
		distance[i] = row[len(b)]
	}
}

func squaredDistance(a, b []float32) (sum float32) {
	for d := range a {
		sum += (a[d] - b[d]) * (a[d] - b[d])
	}
	return sum
}

// kMeans assigns each point to its nearest centre.
//
//suri:kernel
func kMeans(t *device.Thread, cluster []int32, points, centres []float32, dims int) {
	for i := range t.Grid(len(cluster)) {
		point := points[i*dims : (i+1)*dims]
		best, least := 0, float32(1e30)
		for at := 0; at < len(centres); at += dims {
			if d := squaredDistance(point, centres[at:at+dims]); d < least {
				best, least = at, d
			}
		}
		cluster[i] = int32(best / dims)
	}
}

const species = 6

// A reaction turns species a and b into two of product.
type reaction struct {
	a, b, product            int32
	factor, activation, heat float32
}

func (r reaction) rate(y *[species]float32, temperature float32) float32 {
	return r.factor * device.Exp(-r.activation/temperature) * y[r.a] * y[r.b]
}

// kinetics advances the mixture and the temperature in each cell by explicit steps.
//
//suri:kernel
func kinetics(t *device.Thread, mixture, temperature []float32, reactions []reaction, steps int32, dt float32) {
	n := len(temperature)
	for cell := range t.Grid(n) {
		var y [species]float32
		for s := range y {
			y[s] = mixture[s*n+cell]
		}
		hot := temperature[cell]
		for left := steps; left > 0; left-- {
			var change [species]float32
			var released float32
			for _, r := range reactions {
				rate := r.rate(&y, hot)
				change[r.a] -= rate
				change[r.b] -= rate
				change[r.product] += 2 * rate
				released += r.heat * rate
			}
			for s := range y {
				y[s] += dt * change[s]
			}
			hot += dt * released
		}
		for s, amount := range y {
			mixture[s*n+cell] = amount
		}
		temperature[cell] = hot
	}
}

// A box is a cube of cells that wraps around.
type box struct {
	cells []float32
	n     int
}

// locate returns the cells on each side of a coordinate, and how far it is from the first.
func (b box) locate(x float32) (low, high int, part float32) {
	floor := device.Floor(x)
	low = (int(floor)%b.n + b.n) % b.n
	return low, (low + 1) % b.n, x - floor
}

func (b box) at(z, y, x int) float32 { return b.cells[(z*b.n+y)*b.n+x] }

func mix(a, b, part float32) float32 { return a + part*(b-a) }

// advect gives each cell the value from where the flow was one step ago.
//
//suri:kernel
func advect(t *device.Thread, out []float32, in box, u, v, w []float32, dt float32) {
	for c := range t.Grid3(in.n, in.n, in.n) {
		i := (c.Plane*in.n+c.Row)*in.n + c.Col
		x0, x1, fx := in.locate(float32(c.Col) - dt*u[i])
		y0, y1, fy := in.locate(float32(c.Row) - dt*v[i])
		z0, z1, fz := in.locate(float32(c.Plane) - dt*w[i])
		near := mix(mix(in.at(z0, y0, x0), in.at(z0, y0, x1), fx), mix(in.at(z0, y1, x0), in.at(z0, y1, x1), fx), fy)
		far := mix(mix(in.at(z1, y0, x0), in.at(z1, y0, x1), fx), mix(in.at(z1, y1, x0), in.at(z1, y1, x1), fx), fy)
		out[i] = mix(near, far, fz)
	}
}

func clamp(x, low, high int) int {
	if x < low {
		return low
	}
	if x > high {
		return high
	}
	return x
}

// bilateral smooths a grey image, and keeps its edges.
//
//suri:kernel
func bilateral(t *device.Thread, out []float32, in []uint8, width, height int, space, tone float32) {
	const radius = 2
	for y, x := range t.Grid2(height, width) {
		centre := float32(in[y*width+x])
		var sum, total float32
		for dy := -radius; dy <= radius; dy++ {
			for dx := -radius; dx <= radius; dx++ {
				grey := float32(in[clamp(y+dy, 0, height-1)*width+clamp(x+dx, 0, width-1)])
				weight := device.Exp(-space*float32(dx*dx+dy*dy) - tone*(grey-centre)*(grey-centre))
				sum += weight * grey
				total += weight
			}
		}
		out[y*width+x] = sum / total
	}
}

type edge struct{ from, length int32 }

const unreached = -1

// relax takes one round of Bellman and Ford's search for shortest paths.
//
//suri:kernel
func relax(t *device.Thread, next, parent, distance, first []int32, edges []edge) {
	for v := range t.Grid(len(next)) {
		best, via := distance[v], int32(v)
		for e := first[v]; e < first[v+1]; e++ {
			d := distance[edges[e].from]
			if d == unreached {
				continue
			}
			if d += edges[e].length; best == unreached || d < best {
				best, via = d, edges[e].from
			}
		}
		next[v], parent[v] = best, via
	}
}

package fields

import "github.com/suri/suri/acc/device"

type image struct {
	pixels        []float32
	width, height int
}

// at returns a pixel, or the nearest one if it is outside the image.
func (m image) at(x, y int) float32 {
	x = min(max(x, 0), m.width-1)
	y = min(max(y, 0), m.height-1)
	return m.pixels[y*m.width+x]
}

// blur convolves an image with a square of weights.
//
//suri:kernel
func blur(t *device.Thread, out []float32, in image, weights []float32, radius int) {
	side := 2*radius + 1
	for y, x := range t.Grid2(in.height, in.width) {
		var sum float32
		for dy := -radius; dy <= radius; dy++ {
			for dx := -radius; dx <= radius; dx++ {
				sum += weights[(dy+radius)*side+dx+radius] * in.at(x+dx, y+dy)
			}
		}
		out[y*in.width+x] = sum
	}
}

// pageRank gives each page the shares of rank from the pages that link to it.
//
//suri:kernel
func pageRank(t *device.Thread, next, rank []float32, first, links, degree []int32, damping float32) {
	for page := range t.Grid(len(next)) {
		var sum float32
		for _, from := range links[first[page]:first[page+1]] {
			sum += rank[from] / float32(degree[from])
		}
		next[page] = 1 - damping + damping*sum
	}
}

type vec struct{ x, y, z float32 }

func (a vec) plus(b vec) vec      { return vec{a.x + b.x, a.y + b.y, a.z + b.z} }
func (a vec) minus(b vec) vec     { return vec{a.x - b.x, a.y - b.y, a.z - b.z} }
func (a vec) times(s float32) vec { return vec{a.x * s, a.y * s, a.z * s} }
func (a vec) dot(b vec) float32   { return a.x*b.x + a.y*b.y + a.z*b.z }
func (a vec) unit() vec           { return a.times(1 / device.Sqrt(a.dot(a))) }

type ray struct{ origin, direction vec }

type sphere struct {
	centre         vec
	radius, albedo float32
}

// distance returns how far r goes before it enters s. It is negative if r misses.
func (s sphere) distance(r ray) float32 {
	to := s.centre.minus(r.origin)
	along := to.dot(r.direction)
	inside := along*along - to.dot(to) + s.radius*s.radius
	if inside < 0 {
		return -1
	}
	return along - device.Sqrt(inside)
}

func shadowed(spheres []sphere, r ray) bool {
	for _, s := range spheres {
		if s.distance(r) > 0 {
			return true
		}
	}
	return false
}

// rayTrace renders shiny spheres under a distant light, with shadows.
//
//suri:kernel
func rayTrace(t *device.Thread, out []float32, spheres []sphere, n, bounces int) {
	light := vec{0.48, 0.64, -0.6}
	for y, x := range t.Grid2(n, n) {
		r := ray{direction: vec{float32(x)/float32(n) - 0.5, float32(y)/float32(n) - 0.5, 1}.unit()}
		brightness, weight := float32(0), float32(1)
		for bounce := 0; bounce <= bounces; bounce++ {
			hit, nearest := -1, float32(1e30)
			for k, s := range spheres {
				if d := s.distance(r); d > 0 && d < nearest {
					hit, nearest = k, d
				}
			}
			if hit < 0 {
				brightness += weight * (0.3 + 0.2*r.direction.y)
				break
			}
			point := r.origin.plus(r.direction.times(nearest))
			normal := point.minus(spheres[hit].centre).unit()
			point = point.plus(normal.times(0.001))
			if facing := normal.dot(light); facing > 0 && !shadowed(spheres, ray{point, light}) {
				brightness += weight * spheres[hit].albedo * facing
			}
			r = ray{point, r.direction.minus(normal.times(2 * normal.dot(r.direction)))}
			weight *= 0.4
		}
		out[y*n+x] = brightness
	}
}

// tridiagonal takes one implicit step of diffusion down each column of a grid,
// by the Thomas algorithm. Row j of k couples rows j and j+1.
//
//suri:kernel
func tridiagonal(t *device.Thread, u, upper, old, k []float64, rows, cols int) {
	for col := range t.Grid(cols) {
		upper[col] = -k[col] / (1 + k[col])
		u[col] = old[col] / (1 + k[col])
		for j := 1; j < rows; j++ {
			at := j*cols + col
			below, above := k[at-cols], k[at]
			pivot := 1 + below + above + below*upper[at-cols]
			upper[at] = -above / pivot
			u[at] = (old[at] + below*u[at-cols]) / pivot
		}
		for j := rows - 2; j >= 0; j-- {
			u[j*cols+col] -= upper[j*cols+col] * u[(j+1)*cols+col]
		}
	}
}

// splitMix is the SplitMix64 generator.
type splitMix struct{ state uint64 }

// next returns a number in (0, 1].
func (g *splitMix) next() float32 {
	g.state += 0x9e3779b97f4a7c15
	z := (g.state ^ g.state>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return float32(int32((z^z>>31)>>40)+1) / (1 << 24)
}

// A layer has cross sections, as shares of the greatest total in the slab.
type layer struct{ absorption, total float32 }

// transport follows neutrons from the middle of a slab of layers, each of unit
// thickness, until they are absorbed or leak. It uses delta tracking.
//
//suri:kernel
func transport(t *device.Thread, depth []float32, scatters []int32, layers []layer, freePath float32) {
	thickness := float32(len(layers))
	for i := range t.Grid(len(depth)) {
		random := splitMix{uint64(i)}
		x, mu := thickness/2, 2*random.next()-1
		var count int32
		for {
			x -= mu * freePath * device.Log(random.next())
			if x < 0 || x >= thickness {
				break
			}
			here, event := layers[int(x)], random.next()
			if event < here.absorption {
				break
			}
			if event < here.total {
				mu = 2*random.next() - 1
				count++
			}
		}
		depth[i], scatters[i] = x, count
	}
}

type node struct{ x, y float64 }

// The corners of the reference square.
var (
	cornerXi  = [4]float64{-1, 1, 1, -1}
	cornerEta = [4]float64{-1, -1, 1, 1}
)

// assemble adds each bilinear element's stiffness matrix, times u, to the residual of Laplace's equation.
//
//suri:kernel
func assemble(t *device.Thread, residual, u []float64, nodes []node, elements [][4]int32) {
	const gauss = 0.5773502691896257
	for e := range t.Grid(len(elements)) {
		corners := elements[e]
		var stiffness [4][4]float64
		for q := range 4 {
			var dXi, dEta [4]float64
			var xXi, xEta, yXi, yEta float64
			for a, corner := range corners {
				dXi[a] = cornerXi[a] * (1 + cornerEta[a]*gauss*cornerEta[q]) / 4
				dEta[a] = cornerEta[a] * (1 + cornerXi[a]*gauss*cornerXi[q]) / 4
				p := nodes[corner]
				xXi, xEta = xXi+dXi[a]*p.x, xEta+dEta[a]*p.x
				yXi, yEta = yXi+dXi[a]*p.y, yEta+dEta[a]*p.y
			}
			scale := 1 / (xXi*yEta - xEta*yXi)
			var dx, dy [4]float64
			for a := range 4 {
				dx[a], dy[a] = yEta*dXi[a]-yXi*dEta[a], xXi*dEta[a]-xEta*dXi[a]
			}
			for a := range 4 {
				for b := range 4 {
					stiffness[a][b] += (dx[a]*dx[b] + dy[a]*dy[b]) * scale
				}
			}
		}
		for a := range 4 {
			var sum float64
			for b := range 4 {
				sum += stiffness[a][b] * u[corners[b]]
			}
			device.AtomicAdd(&residual[corners[a]], sum)
		}
	}
}

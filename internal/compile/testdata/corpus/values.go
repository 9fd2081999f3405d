package p

import "github.com/suri/suri/acc/device"

type point struct {
	x, y float32
	tag  struct{}
	_    int8
}

type cloud struct {
	points []point
	scale  [2]float32
}

var weights = [...]point{{x: 1}, 2: {y: 2}}

func (p point) plus(q point) point { return point{x: p.x + q.x, y: p.y + q.y} }

func (p *point) scale(by float32) { p.x, p.y = p.y*by, p.x*by }

//suri:kernel
func move(t *device.Thread, c cloud, by point, spare int, idle []int, z complex128) {
	for i := range t.Grid(len(c.points)) {
		p := &c.points[i]
		plus := by.plus
		*p = plus(weights[i%3])
		if *p != by && real(z*z) > 0 {
			p.scale(c.scale[i&1])
		}
	}
}

func identity[T any](x T) T { return x }

func two[T any](x T) (T, int) { return x, 2 }

func first[T any](x T, _ int) T { return x }

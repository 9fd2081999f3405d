package main

// poisson returns the five-point Laplacian of a square grid with a fixed border.
func poisson(side int) matrix {
	m := matrix{Starts: []int32{0}}
	for row := range side {
		for col := range side {
			add := func(r, c int, value float64) {
				if r >= 0 && r < side && c >= 0 && c < side {
					m.Columns, m.Values = append(m.Columns, int32(r*side+c)), append(m.Values, value)
				}
			}
			add(row-1, col, -1)
			add(row, col-1, -1)
			add(row, col, 4)
			add(row, col+1, -1)
			add(row+1, col, -1)
			m.Starts = append(m.Starts, int32(len(m.Values)))
		}
	}
	return m
}

// times returns A x, computed on the host.
func (m matrix) times(x []float64) []float64 {
	y := make([]float64, len(x))
	for i := range y {
		y[i] = m.rowTimes(i, x)
	}
	return y
}

func dot(x, y []float64) (sum float64) {
	for i := range x {
		sum += x[i] * y[i]
	}
	return sum
}

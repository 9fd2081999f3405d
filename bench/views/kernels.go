package views

import "github.com/suri/suri/acc/device"

// Each pair sets the inner cells of out from the neighbours of that cell of in, in one order.

//suri:kernel
func star2(t *device.Thread, out, in device.View2[float32]) {
	out.EachInterior(t, 1, func(j, i int) {
		out.Set(j, i, 0.2*(in.At(j-1, i)+in.At(j, i-1)+in.At(j, i)+in.At(j, i+1)+in.At(j+1, i)))
	})
}

//suri:kernel
func flatStar2(t *device.Thread, out, in []float32, ny, nx int) {
	for row, col := range t.Grid2(ny-2, nx-2) {
		i := (row+1)*nx + col + 1
		out[i] = 0.2 * (in[i-nx] + in[i-1] + in[i] + in[i+1] + in[i+nx])
	}
}

//suri:kernel
func star3(t *device.Thread, out, in device.View3[float32]) {
	out.EachInterior(t, 1, func(k, j, i int) {
		faces := in.At(k-1, j, i) + in.At(k, j-1, i) + in.At(k, j, i-1) + in.At(k, j, i+1) + in.At(k, j+1, i) + in.At(k+1, j, i)
		out.Set(k, j, i, 0.4*in.At(k, j, i)+0.1*faces)
	})
}

//suri:kernel
func flatStar3(t *device.Thread, out, in []float32, nz, ny, nx int) {
	for c := range t.Grid3(nz-2, ny-2, nx-2) {
		i := ((c.Plane+1)*ny+c.Row+1)*nx + c.Col + 1
		faces := in[i-ny*nx] + in[i-nx] + in[i-1] + in[i+1] + in[i+nx] + in[i+ny*nx]
		out[i] = 0.4*in[i] + 0.1*faces
	}
}

//suri:kernel
func box3(t *device.Thread, out, in device.View3[float32]) {
	out.EachInterior(t, 1, func(k, j, i int) {
		var sum float32
		for dk := -1; dk <= 1; dk++ {
			for dj := -1; dj <= 1; dj++ {
				sum += in.At(k+dk, j+dj, i-1) + in.At(k+dk, j+dj, i) + in.At(k+dk, j+dj, i+1)
			}
		}
		out.Set(k, j, i, sum/27)
	})
}

//suri:kernel
func flatBox3(t *device.Thread, out, in []float32, nz, ny, nx int) {
	for c := range t.Grid3(nz-2, ny-2, nx-2) {
		k, j, i := c.Plane+1, c.Row+1, c.Col+1
		var sum float32
		for dk := -1; dk <= 1; dk++ {
			for dj := -1; dj <= 1; dj++ {
				at := ((k+dk)*ny+j+dj)*nx + i
				sum += in[at-1] + in[at] + in[at+1]
			}
		}
		out[(k*ny+j)*nx+i] = sum / 27
	}
}

// diffuse2 has a branch and an exponential, so the CPU runs it in lanes.
//
//suri:kernel
func diffuse2(t *device.Thread, out, in device.View2[float32]) {
	out.EachInterior(t, 1, func(j, i int) {
		out.Set(j, i, diffused(in.At(j, i), in.At(j-1, i)+in.At(j, i-1)+in.At(j, i+1)+in.At(j+1, i)))
	})
}

//suri:kernel
func flatDiffuse2(t *device.Thread, out, in []float32, ny, nx int) {
	for row, col := range t.Grid2(ny-2, nx-2) {
		i := (row+1)*nx + col + 1
		out[i] = diffused(in[i], in[i-nx]+in[i-1]+in[i+1]+in[i+nx])
	}
}

// diffused moves u towards its four neighbours, the less the more they differ.
func diffused(u, neighbours float32) float32 {
	d := neighbours - 4*u
	if d > 3 {
		return u
	}
	return u + 0.2*d*device.Exp(-d*d)
}

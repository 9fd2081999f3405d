package kernels

import "github.com/suri/suri/acc/device"

//suri:kernel
func slopes(t *device.Thread, out device.View2[float32], in [2]device.View3[float32], which int) {
	u := in[which].Select(0, 1).Interior(1)
	out.Each(t, func(j, i int) { out.Set(j, i, u.At(j, i+1)-u.At(j, i)) })
}

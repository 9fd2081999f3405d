package hpc

import (
	"fmt"
	"math"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/device"
	"github.com/suri/suri/bench/internal/harness"
)

var nbodyBaseline = harness.Program{Name: "nbody", FastMath: true}

func init() {
	harness.Register(harness.Workload{Name: "hpc/nbody", Builds: nbodyBaseline.Builds(), Setup: setupNBody})
}

// softening is added to each squared distance, so that a body does not pull itself.
const softening = 1e-3

// The bodies that a warp takes: as many as its registers hold.
const cpuGroup, gpuGroup = 4, 8

type bodies struct{ X, Y, Z, Mass []float32 }

type vector struct{ x, y, z float32 }

func (b bodies) at(i int) vector { return vector{b.X[i], b.Y[i], b.Z[i]} }

// addPull adds to a the pull that a mass at q has on the point p.
func (a *vector) addPull(p, q vector, mass float32) {
	dx, dy, dz := q.x-p.x, q.y-p.y, q.z-p.z
	r := device.Rsqrt(softening + dx*dx + dy*dy + dz*dz)
	f := mass * r * r * r
	a.x += f * dx
	a.y += f * dy
	a.z += f * dz
}

// store writes the sum of the warp's values of a to vector i of out.
func (a *vector) store(t *device.Thread, out []float32, i int) {
	x, y, z := device.WarpSum(t, a.x), device.WarpSum(t, a.y), device.WarpSum(t, a.z)
	if t.FirstInWarp() {
		out[3*i], out[3*i+1], out[3*i+2] = x, y, z
	}
}

// gravity sets out to the acceleration of each body. Their number is a multiple
// of size: a warp takes that many, which share the loads of all the others.
//
//suri:kernel fastmath
func gravity(t *device.Thread, out []float32, b bodies) {
	n, size := len(b.Mass), t.Tune(cpuGroup, gpuGroup)
	for group := range t.Warps(n / size) {
		var at, pull [gpuGroup]vector
		for k := range size {
			at[k] = b.at(group*size + k)
		}
		for j := range t.Lanes(n) {
			q, mass := b.at(j), b.Mass[j]
			for k := range size {
				pull[k].addPull(at[k], q, mass)
			}
		}
		for k := range size {
			pull[k].store(t, out, group*size+k)
		}
	}
}

func setupNBody(env *harness.Env) (harness.Case, error) {
	n := env.Size(16384, 256)
	random := func() []float32 { return harness.Uniform[float32](env, n) }
	host := bodies{random(), random(), random(), random()}
	check := func(got []float32) error { return checkGravity(got, host) }

	out := harness.Alloc[float32](env, 3*n)
	b := bodiesBuffers{
		X: harness.Upload(env, host.X), Y: harness.Upload(env, host.Y), Z: harness.Upload(env, host.Z),
		Mass: harness.Upload(env, host.Mass),
	}
	return harness.Case{
		Ours: harness.BusyKernel(env, func() { launchGravity(env.Stream, acc.Warps(n/acc.Tune(env.Acc, cpuGroup, gpuGroup)), out, b) }, out, check),
		Baseline: harness.Native(env, nbodyBaseline,
			harness.Values{"n": n, "softening": softening}, harness.Values{"x": host.X, "y": host.Y, "z": host.Z, "mass": host.Mass}, 3*n, check),
	}, nil
}

// checkGravity compares every seventh body with a sum in float64.
func checkGravity(got []float32, b bodies) error {
	for i := 0; i < len(b.Mass); i += 7 {
		var want [3]float64
		var scale float64
		for j, mass := range b.Mass {
			d := [3]float64{float64(b.X[j] - b.X[i]), float64(b.Y[j] - b.Y[i]), float64(b.Z[j] - b.Z[i])}
			r2 := softening + d[0]*d[0] + d[1]*d[1] + d[2]*d[2]
			for k := range d {
				want[k] += float64(mass) * d[k] / (r2 * math.Sqrt(r2))
			}
			scale += float64(mass) / r2
		}
		for k := range want {
			if !(math.Abs(float64(got[3*i+k])-want[k]) <= 1e-5*scale) {
				return fmt.Errorf("body %d has acceleration %v, want %v", i, got[3*i:][:3], want)
			}
		}
	}
	return nil
}

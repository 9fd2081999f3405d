// Package plain measures thirteen kernels of computational science, written as
// a scientist first writes them, beside twins that are written as plainly.
//
// The kernels measure the compiler, so they are never tuned: no Tune, no
// fastmath and no launch options.
package plain

//go:generate go tool surigen

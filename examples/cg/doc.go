// Cg solves Poisson's equation by sparse conjugate gradients.
//
// The method's scalars stay on the device, so its iteration is recorded once as
// a graph and replayed. Each dot product is a device.GridSum in the kernel that
// makes its operands, so a rerun on the same back end gives the same bits.
//
//	go run ./examples/cg    # add -tags cuda for the GPU
package main

// Package pooling has the arithmetic of embedding tables: pooling rows into bags, the gradient of
// per-sample weights, and optimizers fused with the backward pass.
//
// Its kernels address rows by slot and do not care how the rows got there. Every sum is taken in
// an order that depends only on the batch, so results are the same wherever the rows lie.
// Package embedding builds whole tables on it.
//
// The calls only enqueue work. A bad argument fails the stream with [acc.ErrArgument].
package pooling

//go:generate go tool surigen

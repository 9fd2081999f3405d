// Package acc is what host code holds: an [Accelerator], the typed buffers in
// its memory, and the [Grid] that sizes a launch.
//
// Package auto opens the accelerator that the build is for. Copies, fills and
// generated launchers enqueue on one of its streams and return at once; a bad
// argument fails the stream, and comes back from its Sync.
//
//	a, err := auto.Open()
//	s, err := a.NewStream()
//	x, err := acc.Alloc[float64](a, len(xs))
//	acc.Upload(s, x, xs)
//	LaunchScale(s, acc.Over(len(xs)), x, 2)
//	acc.Download(s, xs, x)
//	err = s.Sync(ctx)
package acc

package library

import (
	"testing"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/acctest"
	"github.com/suri/suri/internal/testing/hostcuda"
	"github.com/suri/suri/stream"
)

func TestMain(m *testing.M) { acctest.Main(m) }

func everywhere(t *testing.T, test func(t *testing.T, s stream.Stream)) {
	t.Helper()
	hostcuda.Run(t, func(t *testing.T, a acc.Accelerator) { test(t, acctest.Stream(t, a)) })
}

// mapped returns what a kernel that sets out[i] from in[i] gives.
func mapped[Out, In any](t *testing.T, s stream.Stream, launch func(stream.Stream, acc.Grid, acc.Buffer[Out], acc.Buffer[In]), in []In) []Out {
	t.Helper()
	out := acctest.Alloc[Out](t, acc.Of(s), len(in))
	launch(s, acc.Over(len(in)), out, acctest.Upload(t, s, in))
	return acctest.Download(t, s, out)
}

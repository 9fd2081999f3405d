//go:build cuda

package acctest

import "github.com/suri/suri/acc/auto"

var gpuTargets = []Target{{"cuda", auto.Open}}

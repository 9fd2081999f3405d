package executor

import "runtime"

// A Level is a set of vector instructions for which every native kernel is compiled.
type Level int

// Generated code holds these values. Only amd64 has more than the first.
const (
	Baseline Level = iota
	AVX2
	AVX512
)

func (l Level) String() string {
	switch {
	case l == AVX512:
		return "avx512"
	case l == AVX2:
		return "avx2"
	case runtime.GOARCH == "amd64":
		return "sse2"
	case runtime.GOARCH == "arm64":
		return "neon"
	default:
		return "baseline"
	}
}

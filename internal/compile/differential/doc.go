// Package differential checks that a kernel means the same on every back end as it does in Go.
//
// Its test has package randgo write random programs into a temporary module, compiles them with
// surigen, and builds a command around [Main]. That runs each program as Go, as native code at each
// vector level, and as CUDA on the host (see package hostcuda) or, under the build tag cuda, on the GPU.
// Results must agree bit for bit, apart from the payloads of NaNs, and faults in their cause, line and
// values. Where several items may fault, any of them can be the first, so less is compared.
//
// Programs try the language. Nests try the optimiser: they loop over buffers that may overlap, and that
// are cut to the shortest length with which Go does not fault, and to one less. Half of the packages
// are compiled without some of the optional passes.
//
// To try other programs, and keep their source:
//
//	go test ./internal/compile/differential -seed 100 -programs 1000 -nests 500 -dir /tmp/programs
//
// Under the tag cuda the test needs no GPU: it compiles each kernel with NVRTC. With -build it
// instead leaves in that folder a command, compare, which compares a GPU with Go wherever it is run:
//
//	go test -tags cuda ./internal/compile/differential -programs 2000 -nests 500 -dir /tmp/programs -build -timeout 1h
package differential

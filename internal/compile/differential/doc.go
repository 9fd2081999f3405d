// Package differential checks that a kernel means the same on every back end as it does in Go.
//
// Its test has package randgo write random programs into a temporary module, compiles them with
// surigen, and builds a command around [Main]. That runs each program as Go, and as native code at each
// vector level or, under the build tag cuda, on the GPU. Results must agree bit for bit, apart from
// the payloads of NaNs, and faults in their cause, line and values.
//
// To try other programs, and keep their source:
//
//	go test ./internal/compile/differential -seed 100 -programs 1000 -dir /tmp/programs
//
// Under the tag cuda the test needs no GPU: it compiles each kernel with NVRTC. With -build it
// instead leaves in that folder a command, compare, which compares a GPU with Go wherever it is run:
//
//	go test -tags cuda ./internal/compile/differential -programs 2000 -dir /tmp/programs -build -timeout 1h
package differential

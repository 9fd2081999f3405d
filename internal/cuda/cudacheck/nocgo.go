//go:build cuda && !cgo

package cudacheck

// The go command turns cgo off without a word when it finds no C compiler. This declaration does
// not compile, so its text is what the user reads, in place of a list of undefined names.
const _ int = "-tags cuda needs cgo: install gcc or clang, and set CGO_ENABLED=1"

// Package auto opens the accelerator that a program was built for: the first
// CUDA device under the build tag cuda, and otherwise the CPU. A program that
// opens its accelerator here moves between the two without a change of source.
package auto

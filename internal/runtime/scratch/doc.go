// Package scratch keeps buffers that are reused from batch to batch.
package scratch

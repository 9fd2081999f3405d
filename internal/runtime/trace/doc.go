// Package trace writes timelines in the Trace Event Format, which Perfetto and
// chrome://tracing open.
package trace

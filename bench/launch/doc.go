// Package launch measures what streams cost: enqueuing, waiting, host functions,
// graphs and priorities.
package launch

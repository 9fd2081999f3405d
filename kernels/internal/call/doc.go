// Package call is what the calls of all primitives share: their checks, options and temporary memory.
package call

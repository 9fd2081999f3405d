// Package call is the host's side of a call of any primitive: its checks, its options and its temporary memory.
package call

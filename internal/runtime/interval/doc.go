// Package interval bounds integers. The compiler works out with it what holds in every launch of a
// kernel. What depends on the arguments it leaves as a Program, which the host runs at each launch
// to learn which of the compiler's assumptions hold.
package interval

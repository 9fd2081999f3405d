// Package probe holds the kernels with which the back ends are tested.
package probe

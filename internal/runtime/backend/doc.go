// Package backend turns a driver into an [acc.Accelerator].
package backend

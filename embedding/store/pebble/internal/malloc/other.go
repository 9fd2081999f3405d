//go:build !linux || !cgo

package malloc

func mapFrom(int) {}

func trim() {}

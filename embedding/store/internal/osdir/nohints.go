//go:build !linux

package osdir

import "os"

// SyncData makes a file's contents and size durable.
func SyncData(file *os.File) error { return file.Sync() }

// StartWriteback is a hint that only Linux takes.
func StartWriteback(*os.File, int64, int64) {}

// Prefetch is a hint that only Linux takes.
func Prefetch(*os.File, int64, int64) {}

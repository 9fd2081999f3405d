//go:build !linux

package protocol

import "time"

func yield() {}

func nap(d time.Duration) { time.Sleep(d) }

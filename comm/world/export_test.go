//go:build mpi

package world

import "time"

func init() { grace = time.Second }

//go:build !unix

package harness

import "os"

func freeze(*os.Process) {}
func thaw(*os.Process)   {}

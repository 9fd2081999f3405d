//go:build !unix

package printing

import "testing"

func printed(t *testing.T, _ func()) []string {
	t.Helper()
	t.Skip("standard error is captured only on Unix")
	return nil
}

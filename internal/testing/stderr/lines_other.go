//go:build !unix

package stderr

import "testing"

// Lines skips the test.
func Lines(t *testing.T, _ func()) []string {
	t.Helper()
	t.Skip("standard error is captured only on Unix")
	return nil
}

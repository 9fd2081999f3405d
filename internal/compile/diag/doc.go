// Package diag holds the compiler's messages.
package diag

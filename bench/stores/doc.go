// Package stores measures each store beside its engine's bare client on the
// same batches, and a commit beside that of a table a tenth the size.
package stores

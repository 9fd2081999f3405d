// Package testmod makes temporary modules that use this checkout, for tests of the compiler.
package testmod

// Package gogen prints the Go side of generated code: launchers, the descriptions that back ends
// read, and the small package that holds the C.
package gogen

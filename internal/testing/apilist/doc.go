// Package apilist lists all that a program can name or reach in a set of packages, one fact to a
// line. Adding to an API only adds lines; a change that could break a program takes one away.
//
// golang.org/x/exp/apidiff does not serve: it compares two type-checked packages, and can neither
// read nor write a listing such as api.txt.
package apilist

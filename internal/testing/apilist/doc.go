// Package apilist lists all that a program can name or reach in a set of packages, one fact to a
// line. Adding to an API only adds lines; a change that could break a program takes one away.
package apilist

// Package racetest measures how reliably the race detector reports a planted race.
// It is empty without -race.
package racetest

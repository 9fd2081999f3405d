// Package simulated is a folder in memory, for tests, that can fail any operation and lose power.
package simulated

// Package finite keeps NaNs and infinities out of rows, and reports those that get in.
package finite

//go:generate go tool surigen

// Package completion implements the events of package event.
package completion

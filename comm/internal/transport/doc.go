// Package transport says what package protocol needs of a network: tagged messages
// between two ranks, which are started without waiting.
package transport

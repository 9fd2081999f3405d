// Package views measures stencils that are written with views against the same with flat indices.
package views

//go:generate go tool surigen

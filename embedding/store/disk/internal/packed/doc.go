// Package packed stores ascending numbers in as few bytes each as the largest needs, and searches
// them in place.
package packed

// Package ir is the small typed form between Go and C.
//
// Expressions are pure and total: integers wrap, a shift or division of any operands has a value,
// and nothing is checked. Everything with an effect or an order, index checks included, is a
// statement. Helpers have been inlined, so a kernel is one Func. The constructors fold constants.
package ir

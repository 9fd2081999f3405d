// Package lower turns a type-checked kernel into the form of package ir, and refuses whatever is
// outside the kernel subset.
//
// Every call is inlined, with the callee's type parameters and function arguments known, and a
// variable that is never reassigned stands for its value. So constants fold across helpers, and
// a branch that they decide is never looked at.
package lower

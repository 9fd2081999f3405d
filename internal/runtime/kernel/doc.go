// Package kernel is what a generated launcher and a back end share: the description of a
// compiled kernel, one launch of it, and the record of a fault.
//
// Package and Kernel are filled in from their namesakes in acc/abi, which are what must stay stable.
package kernel

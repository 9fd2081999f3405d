// Package load finds kernels and type-checks the source that they can reach.
//
// It must work on a package that does not build, because its launchers are missing or stale. So
// it ignores generated files, and keeps type errors with the declaration in which they stand, to
// be reported only if a kernel uses that. It reads only the imports that a kernel can reach, which
// keeps it quick in a large program.
package load

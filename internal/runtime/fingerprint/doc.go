// Package fingerprint identifies the top-level declarations of a Go file by their content, and
// types by their layout.
//
// The generator records the fingerprints of all that a kernel was compiled from, and a launch
// looks for them in the source as it was built. Edits elsewhere in a file leave them alone.
// Generated code holds these values, so the way they are computed must never change.
package fingerprint

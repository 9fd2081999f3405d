// Package signed reads and writes the file in which a store on disk records its last commit. It has
// three lines: a magic word and the format version, the commit as JSON, and a CRC-32C of those two.
package signed

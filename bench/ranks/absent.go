//go:build !mpi

package main

import "log"

func main() { log.Fatal("this benchmark needs -tags mpi") }

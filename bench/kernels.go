package main

import (
	_ "github.com/suri/suri/bench/bucketize"
	_ "github.com/suri/suri/bench/prim"
)

package main

import (
	_ "github.com/suri/suri/bench/fields"
	_ "github.com/suri/suri/bench/heldout"
	_ "github.com/suri/suri/bench/plain"
)

package main

import (
	_ "github.com/suri/suri/bench/ssd"
	_ "github.com/suri/suri/bench/stores"
)

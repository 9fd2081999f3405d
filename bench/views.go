package main

import _ "github.com/suri/suri/bench/views"

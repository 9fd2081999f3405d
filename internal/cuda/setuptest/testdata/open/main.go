// Open opens the default accelerator, as any program would, and says which executor it got and why.
package main

import (
	"fmt"
	"log"

	"github.com/suri/suri/acc/auto"
)

func main() {
	a, err := auto.Open()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s: %s\n", a.Info().Executor, a.Info().Reason)
}

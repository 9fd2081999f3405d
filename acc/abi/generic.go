package abi

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/suri/suri/internal/runtime/kernel"
)

// Generic lists the compiled instances of a generic kernel.
type Generic []*Kernel

// A TypeArg is a type for which a generic kernel was compiled.
type TypeArg struct {
	Type  reflect.Type
	Loose bool // any type with this underlying type will do
}

// For returns the instance for the given type arguments. If there is none, launching the result
// fails the stream.
func (g Generic) For(types ...reflect.Type) *Kernel {
	var loose *Kernel
	for _, k := range g {
		switch fits, exact := k.accepts(types); {
		case exact:
			return k
		case fits:
			loose = k
		}
	}
	if loose != nil {
		return loose
	}
	name, _, _ := strings.Cut(g[0].Name, "[")
	names := make([]string, len(types))
	for i, t := range types {
		names[i] = t.String()
	}
	list := strings.Join(names, ", ")
	err := fmt.Errorf("kernel %s was not compiled for [%s]: add a //suri:instance line for these types and run go generate", name, list)
	return &Kernel{inner: kernel.Missing(name+"["+list+"]", err)}
}

func (k *Kernel) accepts(types []reflect.Type) (fits, exact bool) {
	exact = true
	for i, arg := range k.TypeArgs {
		if arg.Type == types[i] {
			continue
		}
		if !arg.Loose || arg.Type.Kind() != types[i].Kind() {
			return false, false
		}
		exact = false
	}
	return true, exact
}

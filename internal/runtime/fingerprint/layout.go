package fingerprint

import (
	"fmt"
	"hash/fnv"
	"reflect"
	"slices"
	"strings"
)

// Layout returns the hash of t as Go would write it without names for types, and without tags or
// spaces between fields, as in "struct{X float64;Rest [2]int;}".
func Layout(t reflect.Type) uint64 { return Text(spell(t, nil)) }

// Text returns the hash of a type that is written as for Layout.
func Text(spelling string) uint64 {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(spelling))
	return hash.Sum64()
}

func spell(t reflect.Type, within []reflect.Type) string {
	if slices.Contains(within, t) {
		return "itself" // which no kernel was compiled for
	}
	within = append(within, t)
	switch t.Kind() {
	case reflect.Pointer:
		return "*" + spell(t.Elem(), within)
	case reflect.Slice:
		return "[]" + spell(t.Elem(), within)
	case reflect.Array:
		return fmt.Sprintf("[%d]%s", t.Len(), spell(t.Elem(), within))
	case reflect.Struct:
		var fields strings.Builder
		for f := range t.Fields() {
			fmt.Fprintf(&fields, "%s %s;", f.Name, spell(f.Type, within))
		}
		return "struct{" + fields.String() + "}"
	default:
		return t.Kind().String()
	}
}

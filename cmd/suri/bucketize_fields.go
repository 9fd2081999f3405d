package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
)

// fields holds the members of an object that have not been read yet, and the
// first error in those that have. A null member counts as absent.
type fields struct {
	left map[string][]byte
	err  error
}

// fieldsOf splits a well-formed object, without copying it. It keeps far more
// members than a request has, but not so many that their names fill memory.
func fieldsOf(object []byte) fields {
	f := fields{left: map[string][]byte{}}
	for rest := bytes.TrimSpace(object[1 : len(object)-1]); len(rest) > 0 && len(f.left) < 1000; {
		var key, value []byte
		key, rest = cutAt(':', rest)
		value, rest = cutAt(',', rest)
		var name string
		_ = json.Unmarshal(key, &name) // it is well-formed
		if f.left[name] = value; string(value) == "null" {
			delete(f.left, name)
		}
	}
	return f
}

func (f *fields) has(name string) bool { return f.left[name] != nil }

func (f *fields) finish(op string) error {
	if len(f.left) > 0 && (f.err == nil || refusalName(f.err) == "missing_field") { // a misspelling explains both
		return refuse("unknown_field", "op %s has no field %q", op, excerpt([]byte(slices.Sorted(maps.Keys(f.left))[0])))
	}
	return f.err
}

func optional[T any](f *fields, name string, parse parser[T]) (value T) {
	if f.has(name) && f.err == nil {
		var err error
		if value, err = parse(f.left[name]); err != nil {
			f.err = refuse("invalid_field", "%s%v", name, err)
		}
	}
	delete(f.left, name)
	return value
}

func required[T any](f *fields, name string, parse parser[T]) T {
	if !f.has(name) && f.err == nil {
		f.err = refuse("missing_field", "%s is missing", name)
	}
	return optional(f, name, parse)
}

// A parser converts a well-formed JSON value. Unlike package json, it takes no
// null for a zero, and its error names the element at fault. That error reads on
// from the name of the value.
type parser[T any] func(value []byte) (T, error)

func unwanted(value []byte, want string) error {
	return fmt.Errorf(" is %s, want %s", excerpt(value), want)
}

func excerpt(text []byte) string {
	const most = 40
	if len(text) > most {
		return string(text[:most]) + "..."
	}
	return string(text)
}

func truthValue(value []byte) (bool, error) {
	if string(value) != "true" && string(value) != "false" {
		return false, unwanted(value, "true or false")
	}
	return string(value) == "true", nil
}

func oneOf(choices ...string) parser[string] {
	return func(value []byte) (choice string, _ error) {
		if json.Unmarshal(value, &choice) != nil || !slices.Contains(choices, choice) {
			return "", unwanted(value, fmt.Sprintf("one of %q", choices))
		}
		return choice, nil
	}
}

var bitsIn = map[string]int{"int32": 32, "int64": 64, "float32": 32, "float64": 64}

// wholeNumber also takes 2.0, which is how programs write a whole number that has been a float.
func wholeNumber(kind string) parser[int64] {
	bits := bitsIn[kind]
	return func(value []byte) (int64, error) {
		x, err := strconv.ParseInt(string(bytes.TrimSuffix(value, []byte(".0"))), 10, bits)
		if err != nil {
			return 0, unwanted(value, "a whole number that fits "+kind)
		}
		return x, nil
	}
}

func positive(parse parser[int64]) parser[int64] {
	return func(value []byte) (int64, error) {
		x, err := parse(value)
		if err == nil && x < 1 {
			return 0, unwanted(value, "at least 1")
		}
		return x, err
	}
}

// realNumber checks that a number is in kind's range, and keeps all its digits.
func realNumber(kind string) parser[float64] {
	bits := bitsIn[kind]
	return func(value []byte) (float64, error) {
		if _, err := strconv.ParseFloat(string(value), bits); err != nil {
			return 0, unwanted(value, "a number that fits "+kind)
		}
		return strconv.ParseFloat(string(value), 64)
	}
}

// A list is an array whose elements are all good. It stays text until they are wanted, so that a large
// one is held only by the device. The zero list was not given.
type list[T any] struct {
	rest  []byte // the elements that have not been taken
	len   int
	parse parser[T]
}

func listOf[T any](parse parser[T]) parser[list[T]] {
	return func(value []byte) (list[T], error) {
		if value[0] != '[' {
			return list[T]{}, unwanted(value, "an array")
		}
		l := list[T]{rest: bytes.TrimSpace(value[1 : len(value)-1]), parse: parse}
		for rest := l.rest; len(rest) > 0; l.len++ {
			var element []byte
			element, rest = cutAt(',', rest)
			if _, err := parse(element); err != nil {
				return l, fmt.Errorf("[%d]%w", l.len, err)
			}
		}
		return l, nil
	}
}

func (l *list[T]) given() bool { return l.parse != nil }

// take removes the first element and returns it.
func (l *list[T]) take() T {
	var element []byte
	element, l.rest = cutAt(',', l.rest)
	x, _ := l.parse(element) // listOf has checked it
	return x
}

// cutAt splits the inside of a well-formed array or object around its first comma or colon.
func cutAt(mark byte, text []byte) (first, rest []byte) {
	depth, quoted := 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '[' || c == '{':
			depth++
		case c == ']' || c == '}':
			depth--
		case c == mark && depth == 0:
			return bytes.TrimSpace(text[:i]), text[i+1:]
		}
	}
	return bytes.TrimSpace(text), nil
}

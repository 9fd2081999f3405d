package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/suri/suri/kernels"
)

const (
	opBlock    = "block"
	opCyclic   = "cyclic"
	opPopulate = "populate_permute"
)

// A request is one line of suri bucketize's input. A nil slice was not given.
type request struct {
	op, idType, lengthType, weightType string

	buckets, weightsDim int
	lengths, batchSizes []int64
	ids                 []int64
	weights             []float64

	blockSizes, totalBlocks []int64
	boundaries              [][]int64
	keep                    bool
	keepPerFeature          []bool

	positions, sequence, mapping bool

	bucketizedLengths, bucketMapping []int64
}

// parseRequest decodes a line, and checks what package kernels cannot: that the
// fields are known, belong together and fit their types.
func parseRequest(line []byte) (*request, error) {
	f := fields{}
	if err := json.Unmarshal(line, &f.left); err != nil || f.left == nil {
		if _, ok := errors.AsType[*json.SyntaxError](err); ok {
			return nil, refuse("invalid_json", "%v", err)
		}
		return nil, refuse("invalid_json", "want an object, got %s", excerpt(line))
	}
	for _, label := range []string{"name", "note", "expect", "expect_error"} {
		delete(f.left, label)
	}

	r := &request{
		op:         cmp.Or(optional(&f, "op", oneOf(opBlock, opCyclic, opPopulate)), opBlock),
		idType:     cmp.Or(optional(&f, "id_type", oneOf("int32", "int64")), "int64"),
		lengthType: cmp.Or(optional(&f, "length_type", oneOf("int32", "int64")), "int64"),
	}
	id, length := wholeNumber(r.idType), wholeNumber(r.lengthType)
	r.buckets = int(required(&f, "num_buckets", wholeNumber("int32")))
	r.lengths = required(&f, "lengths", listOf(length))
	if r.op == opPopulate {
		r.bucketizedLengths = required(&f, "bucketized_lengths", listOf(length))
		r.bucketMapping = required(&f, "bucket_mapping", listOf(id))
		return r, f.finish(r.op)
	}

	r.ids = required(&f, "ids", listOf(id))
	r.weightType = cmp.Or(optional(&f, "weight_type", oneOf("float32", "float64")), "float64")
	r.weights = optional(&f, "weights", listOf(realNumber(r.weightType)))
	r.weightsDim = int(cmp.Or(optional(&f, "weights_dim", positive(wholeNumber("int32"))), 1))
	r.positions = optional(&f, "want_positions", truthValue)
	r.sequence = optional(&f, "sequence", truthValue)
	r.mapping = optional(&f, "want_bucket_mapping", truthValue)
	if r.op == opBlock {
		r.blockSizes = required(&f, "block_sizes", listOf(id))
		r.batchSizes = optional(&f, "batch_size_per_feature", listOf(length))
		r.totalBlocks = optional(&f, "total_num_blocks", listOf(positive(id)))
		r.boundaries = optional(&f, "boundaries", listOf(listOf(id)))
		r.keep = optional(&f, "keep_orig_idx", truthValue)
		r.keepPerFeature = optional(&f, "keep_orig_idx_per_feature", listOf(truthValue))
	}
	if err := f.finish(r.op); err != nil {
		return nil, err
	}
	return r, cmp.Or(
		onePerFeature(r, "batch_size_per_feature", r.batchSizes),
		onePerFeature(r, "total_num_blocks", r.totalBlocks),
		onePerFeature(r, "boundaries", r.boundaries),
		onePerFeature(r, "keep_orig_idx_per_feature", r.keepPerFeature),
		r.checkOutputs(),
	)
}

func onePerFeature[T any](r *request, name string, list []T) error {
	if list != nil && len(list) != len(r.blockSizes) {
		return refuse("size_mismatch", "%s has %d entries, but block_sizes has %d", name, len(list), len(r.blockSizes))
	}
	return nil
}

func (r *request) checkOutputs() error {
	if want := len(r.ids) * r.weightsDim; r.weights != nil && len(r.weights) != want {
		return refuse("size_mismatch", "there are %d weights, want %d: %d for each of %d ids",
			len(r.weights), want, r.weightsDim, len(r.ids))
	}
	if r.mapping && !r.sequence {
		return refuse("bucket_mapping_needs_sequence", "want_bucket_mapping is true, so sequence must be true as well")
	}
	return nil
}

// features returns the sharding that the request describes.
func (r *request) features() []kernels.Feature {
	if r.op != opBlock {
		return []kernels.Feature{{}}
	}
	features := make([]kernels.Feature, len(r.blockSizes))
	for i, size := range r.blockSizes {
		f := kernels.Feature{BlockSize: size, KeepIDs: r.keep}
		if r.totalBlocks != nil {
			f.TotalBlocks = r.totalBlocks[i]
		}
		if r.boundaries != nil {
			f.Boundaries = r.boundaries[i]
		}
		if r.keepPerFeature != nil {
			f.KeepIDs = r.keepPerFeature[i]
		}
		features[i] = f
	}
	return features
}

// fields holds the members of an object that have not been read yet, and the
// first error in those that have. A null member counts as absent.
type fields struct {
	left map[string]json.RawMessage
	err  error
}

func (f *fields) has(name string) bool {
	value, ok := f.left[name]
	return ok && string(value) != "null"
}

func (f *fields) finish(op string) error {
	for _, name := range slices.Sorted(maps.Keys(f.left)) {
		if f.has(name) && (f.err == nil || refusalName(f.err) == "missing_field") { // a misspelling explains both
			return refuse("unknown_field", "op %s has no field %q", op, excerpt([]byte(name)))
		}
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

func wholeNumber(kind string) parser[int64] {
	bits := bitsIn[kind]
	return func(value []byte) (int64, error) {
		x, err := strconv.ParseInt(string(value), 10, bits)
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

func listOf[T any](parse parser[T]) parser[[]T] {
	return func(value []byte) ([]T, error) {
		if value[0] != '[' {
			return nil, unwanted(value, "an array")
		}
		list := []T{}
		for rest := bytes.TrimSpace(value[1 : len(value)-1]); len(rest) > 0; {
			var element []byte
			element, rest = cutElement(rest)
			x, err := parse(bytes.TrimSpace(element))
			if err != nil {
				return nil, fmt.Errorf("[%d]%w", len(list), err)
			}
			list = append(list, x)
		}
		return list, nil
	}
}

// cutElement splits the inside of a well-formed array around its first comma.
func cutElement(list []byte) (first, rest []byte) {
	depth, quoted := 0, false
	for i := 0; i < len(list); i++ {
		switch c := list[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '[' || c == '{':
			depth++
		case c == ']' || c == '}':
			depth--
		case c == ',' && depth == 0:
			return list[:i], list[i+1:]
		}
	}
	return list, nil
}

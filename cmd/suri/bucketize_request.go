package main

import (
	"cmp"
	"encoding/json"

	"github.com/suri/suri/kernels"
)

const (
	opBlock    = "block"
	opCyclic   = "cyclic"
	opPopulate = "populate_permute"
)

// A request is one line of suri bucketize's input.
type request struct {
	op, idType, lengthType, weightType string

	buckets, weightsDim int
	lengths, batchSizes list[int64]
	ids                 list[int64]
	weights             list[float64]

	blockSizes, totalBlocks list[int64]
	boundaries              list[list[int64]]
	keep                    bool
	keepPerFeature          list[bool]

	positions, sequence, mapping bool

	bucketizedLengths, bucketMapping list[int64]
}

// parseRequest decodes a line, and checks what package kernels cannot: that the
// fields are known, belong together and fit their types.
func parseRequest(line []byte) (*request, error) {
	if !json.Valid(line) {
		return nil, refuse("invalid_json", "%v", json.Unmarshal(line, new(any)))
	} else if line[0] != '{' {
		return nil, refuse("invalid_json", "want an object, got %s", excerpt(line))
	}
	f := fieldsOf(line)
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

func onePerFeature[T any](r *request, name string, l list[T]) error {
	if l.given() && l.len != r.blockSizes.len {
		return refuse("size_mismatch", "%s has %d entries, but block_sizes has %d", name, l.len, r.blockSizes.len)
	}
	return nil
}

func (r *request) checkOutputs() error {
	if want := r.ids.len * r.weightsDim; r.weights.given() && r.weights.len != want {
		return refuse("size_mismatch", "there are %d weights, want %d: %d for each of %d ids",
			r.weights.len, want, r.weightsDim, r.ids.len)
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
	features := make([]kernels.Feature, r.blockSizes.len)
	for i := range features {
		f := kernels.Feature{BlockSize: r.blockSizes.take(), KeepIDs: r.keep}
		if r.totalBlocks.given() {
			f.TotalBlocks = r.totalBlocks.take()
		}
		if r.boundaries.given() {
			boundaries := r.boundaries.take()
			f.Boundaries = make([]int64, boundaries.len)
			for k := range f.Boundaries {
				f.Boundaries[k] = boundaries.take()
			}
		}
		if r.keepPerFeature.given() {
			f.KeepIDs = r.keepPerFeature.take()
		}
		features[i] = f
	}
	return features
}

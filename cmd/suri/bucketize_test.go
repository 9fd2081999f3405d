package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/acctest"
)

const (
	goodRequest = `{"num_buckets":2,"block_sizes":[4,6],"lengths":[3,0,1,2],"ids":[6,1,5,7,15,2]}`
	goodAnswer  = `{"lengths":[1,0,0,1,2,0,1,1],"ids":[1,2,2,1,1,7]}` + "\n"
)

// requestWith returns goodRequest with some of its fields replaced or added.
func requestWith(members string) string {
	return strings.TrimSuffix(goodRequest, "}") + "," + members + "}"
}

var answeredRequests = map[string]string{
	requestWith(`"want_positions":true,"sequence":true,"want_bucket_mapping":true,"weights":null`): `{
		"lengths":[1,0,0,1,2,0,1,1],"ids":[1,2,2,1,1,7],"positions":[1,1,0,2,0,0],
		"unbucketize_permute":[2,0,3,4,5,1],"bucket_mapping":[1,0,1,1,1,0]}`,
	requestWith(`"batch_size_per_feature":[4,0],"boundaries":[ [0, 2, 9] , [0,1,2] ],"keep_orig_idx":true`): `{
		"lengths":[1,0,0,0,2,0,1,2],"ids":[1,6,5,7,15,2]}`,
	`{"op":"cyclic","num_buckets":2,"lengths":[2],"ids":[9007199254740995,-2],"weights":[0.1,2,3,4],"weights_dim":2}`: `{
		"lengths":[1,1],"ids":[9223372036854775807,4503599627370497],"weights":[3,4,0.1,2]}`,
	`{"op":"cyclic","id_type":"int32","num_buckets":2,"lengths":[1],"ids":[-2],"weight_type":"float32","weights":[0.1]}`: `{
		"lengths":[1,0],"ids":[2147483647],"weights":[0.1]}`,
	`{"op":"cyclic","num_buckets":1,"lengths":[1],"ids":[0],"weight_type":"float32","weights":[0.10000000149011612]}`: `{
		"lengths":[1],"ids":[0],"weights":[0.10000000149011612]}`,
	`{ "o\u0070" : "cyclic", "a:,\"": null, "note": {"ids": [":"]}, "num_buckets":1, "lengths":[1], "ids":[4] }`: `{"lengths":[1],"ids":[4]}`,
	`{"op":"cyclic","num_buckets":2.0,"lengths":[1.0],"ids":[9007199254740995.0]}`:                               `{"lengths":[0,1],"ids":[4503599627370497]}`,
	`{"op":"cyclic","num_buckets":1,"lengths":[],"ids":[],"weights":[]}`:                                         `{"lengths":[],"ids":[],"weights":[]}`,
	`{"op":"populate_permute","num_buckets":2,"lengths":[3],"bucketized_lengths":[1,2],"bucket_mapping":[1,0,1]}`: `{
		"unbucketize_permute":[1,0,2]}`,
}

var refusedRequests = map[string]refusal{
	`{"ids":[1,`:                       {"invalid_json", "unexpected end"},
	goodRequest + " x":                 {"invalid_json", "after top-level value"},
	`[1]`:                              {"invalid_json", "want an object, got [1]"},
	`null`:                             {"invalid_json", "want an object"},
	`{}`:                               {"missing_field", "num_buckets is missing"},
	`{"buckets":2}`:                    {"unknown_field", `no field "buckets"`},
	requestWith(`"op":"cyclic"`):       {"unknown_field", `op cyclic has no field "block_sizes"`},
	requestWith(`"op":"sort"`):         {"invalid_field", `op is "sort", want one of`},
	requestWith(`"sequence":1`):        {"invalid_field", "sequence is 1, want true or false"},
	requestWith(`"ids":[1,null]`):      {"invalid_field", "ids[1] is null, want a whole number"},
	requestWith(`"ids":[1.5]`):         {"invalid_field", "ids[0] is 1.5"},
	requestWith(`"ids":["1,\"]"]`):     {"invalid_field", `ids[0] is "1,\"]"`},
	requestWith(`"boundaries":[[],3]`): {"invalid_field", "boundaries[1] is 3, want an array"},
	requestWith(`"weights_dim":0`):     {"invalid_field", "weights_dim is 0, want at least 1"},
	requestWith(`"weights":[1]`):       {"size_mismatch", "1 weights, want 6"},
	requestWith(`"block_sizes":[]`):    {"size_mismatch", "no features"},
	requestWith(`"ids":[1]`):           {"lengths_sum_mismatch", "line 2: lengths add up to 6, but there are 1 ids"},
	requestWith(`"lengths":[7,-1]`):    {"negative_length", "row 1 has length -1"},
	requestWith(`"num_buckets":-3`):    {"invalid_num_buckets", "got -3"},

	requestWith(`"num_buckets":2000000000`):                 {"invalid_num_buckets", "want 1 to 8192"},
	requestWith(`"block_sizes":[4,-1]`):                     {"invalid_block_size", "feature 1"},
	requestWith(`"total_num_blocks":[2,3]`):                 {"total_num_blocks_not_multiple", "3 blocks for 2 buckets"},
	requestWith(`"total_num_blocks":[2,0]`):                 {"invalid_field", "total_num_blocks[1] is 0"},
	requestWith(`"batch_size_per_feature":[]`):              {"size_mismatch", "has 0 entries, but block_sizes has 2"},
	requestWith(`"batch_size_per_feature":[1,1]`):           {"batch_sizes_sum_mismatch", "add up to 2"},
	requestWith(`"boundaries":[[],[]]`):                     {"invalid_boundaries", "there are 0, want 3"},
	requestWith(`"want_bucket_mapping":true`):               {"bucket_mapping_needs_sequence", "sequence must be true"},
	requestWith(`"id_type":"int32","ids":[2147483648]`):     {"invalid_field", "fits int32"},
	requestWith(`"weight_type":"float32","weights":[1e39]`): {"invalid_field", "fits float32"},
}

// decodeExactly decodes an object of arrays without passing integers through float64.
func decodeExactly(t *testing.T, text []byte) map[string][]string {
	t.Helper()
	var numbers map[string][]json.Number
	require.NoError(t, json.Unmarshal(text, &numbers), "%.300s", text)
	arrays := map[string][]string{}
	for name, array := range numbers {
		arrays[name] = []string{}
		for _, x := range array {
			if weight, _ := x.Float64(); name == "weights" {
				x = json.Number(strconv.FormatFloat(weight, 'g', -1, 64))
			}
			arrays[name] = append(arrays[name], x.String())
		}
	}
	return arrays
}

func TestBucketizeAnswers(t *testing.T) {
	for line, want := range answeredRequests {
		got := suri(t, line, "bucketize")
		assert.Equal(t, decodeExactly(t, []byte(want)), decodeExactly(t, []byte(got.stdout)), line)
	}
}

func TestBucketizeTakesAnyLineEnds(t *testing.T) {
	got := suri(t, "\ufeff"+goodRequest+"\r\n\r\n \n"+goodRequest, "bucketize")
	assert.Equal(t, outcome{exitOK, goodAnswer + goodAnswer, ""}, got)
}

func requireRefusesAndGoesOn(t *testing.T, line string, want refusal) {
	t.Helper()
	got := suri(t, "\n"+line+"\n"+goodRequest, "bucketize")
	require.Equal(t, exitOK, got.status, got.stderr)
	firstAnswer, rest, _ := strings.Cut(got.stdout, "\n")
	var r refusal
	require.NoError(t, json.Unmarshal([]byte(firstAnswer), &r))
	assert.Equal(t, want.Name, r.Name, r.Message)
	assert.Regexp(t, "^line 2: ", r.Message)
	assert.Contains(t, r.Message, want.Message)
	assert.Equal(t, goodAnswer, rest)
}

func TestBucketizeRefusesABadLineAndGoesOn(t *testing.T) {
	for line, want := range refusedRequests {
		requireRefusesAndGoesOn(t, line, want)
	}
	requireRefusesAndGoesOn(t, requestWith(`"num_buckets":8192,"lengths":[`+strings.Repeat("0,", 1<<14+1)+`6]`),
		refusal{"too_large", "8192 buckets times 16386 rows"})
	requireRefusesAndGoesOn(t, requestWith(`"num_buckets":8192,"block_sizes":[`+strings.Repeat("1,", 512)+`1]`),
		refusal{"too_large", "8192 buckets times 513 features"})
}

// An array of many pieces arrives whole, and the host never holds it as numbers.
func TestBucketizeHoldsLittleMoreThanTheLine(t *testing.T) {
	skipLongRunUnderRace(t)
	const n = 14*piece + 1
	digits := strings.Repeat("1,2,3,4,5,6,7,", 2*piece) + "8"
	line := fmt.Sprintf(`{"op":"cyclic","num_buckets":1,"lengths":[%d],"ids":[%s]}`, n, digits)
	a := acctest.Open(t, acctest.Targets()[0])
	answer := bytes.NewBuffer(make([]byte, 0, 2*len(line)))

	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	require.NoError(t, answerLines(t.Context(), a, strings.NewReader(line), answer))
	runtime.ReadMemStats(&after)
	assert.True(t, answer.String() == fmt.Sprintf(`{"lengths":[%d],"ids":[%s]}`+"\n", n, digits))
	assert.Less(t, int(after.TotalAlloc-before.TotalAlloc), 4*len(line)+3*8*n, "the line, and buffers for ids, local ids and scratch")
}

func TestALineOverTheLimitIsSkipped(t *testing.T) {
	r := bufio.NewReaderSize(strings.NewReader(strings.Repeat("x", 41)+"\n"+strings.Repeat("y", 40)+"\n"), 16)
	_, err := readRequestLine(r, 40)
	assert.Equal(t, refusal{"line_too_long", "the line has 41 bytes, and the limit is 40"}, err)
	line, err := readRequestLine(r, 40)
	require.NoError(t, err)
	assert.Equal(t, strings.Repeat("y", 40), string(line))
	_, err = readRequestLine(r, 40)
	assert.ErrorIs(t, err, io.EOF)
}

func TestBucketizeAnswersAtOnceAndCanBeInterrupted(t *testing.T) {
	stdin, requests := io.Pipe()
	answers, stdout := io.Pipe()
	defer requests.Close()
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	status := make(chan int)
	go func() {
		status <- run(ctx, console{stdin: stdin, stdout: stdout, stderr: io.Discard}, []string{"bucketize"})
	}()

	_, err := io.WriteString(requests, goodRequest+"\n")
	require.NoError(t, err)
	got, err := bufio.NewReader(answers).ReadString('\n')
	require.NoError(t, err)
	assert.Equal(t, goodAnswer, got)
	interrupt()
	assert.Equal(t, exitInterrupted, <-status)
}

func TestBucketizeMatchesFBGEMM(t *testing.T) {
	dir := os.Getenv("SURI_TESTDATA")
	if dir == "" {
		t.Skip("set SURI_TESTDATA to a folder whose golden/ holds the answers of FBGEMM")
	}
	var cases []byte
	for _, name := range []string{"bucketize.jsonl", "bucketize-fbgemm-suite.jsonl"} {
		text, err := os.ReadFile(filepath.Join(dir, "golden", name))
		require.NoError(t, err)
		require.NotEmpty(t, text)
		cases = append(cases, text...)
	}
	acctest.Run(t, func(t *testing.T, a acc.Accelerator) {
		var answers bytes.Buffer
		require.NoError(t, answerLines(t.Context(), a, bytes.NewReader(cases), &answers))
		for line := range bytes.Lines(cases) {
			var c struct {
				Name   string
				Expect json.RawMessage
				Error  string `json:"expect_error"`
			}
			require.NoError(t, json.Unmarshal(line, &c))
			got, err := answers.ReadBytes('\n')
			require.NoError(t, err, c.Name)
			if c.Error != "" {
				assert.Contains(t, string(got), `{"error":"`+c.Error+`"`, c.Name)
			} else {
				assert.Equal(t, decodeExactly(t, c.Expect), decodeExactly(t, got), c.Name)
			}
		}
	})
}

// FuzzBucketize checks that any line gets one answer in JSON, and leaves the next unharmed.
func FuzzBucketize(f *testing.F) {
	for line := range answeredRequests {
		f.Add(line)
	}
	for line := range refusedRequests {
		f.Add(line)
	}
	a := acctest.Open(f, acctest.Targets()[0])
	f.Fuzz(func(t *testing.T, line string) {
		line = strings.ReplaceAll(line, "\n", " ")
		var answers strings.Builder
		require.NoError(t, answerLines(t.Context(), a, strings.NewReader(line+"\n"+goodRequest), &answers))
		got, ok := strings.CutSuffix(answers.String(), goodAnswer)
		require.True(t, ok, got)
		if strings.TrimSpace(strings.TrimPrefix(line, "\ufeff")) != "" {
			require.True(t, json.Valid([]byte(got)), got)
		}
	})
}

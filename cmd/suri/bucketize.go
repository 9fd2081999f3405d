package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/pflag"

	"github.com/suri/suri/acc"
	"github.com/suri/suri/acc/auto"
	"github.com/suri/suri/kernels"
)

const (
	maxRequestBytes   = 256 << 20
	maxAnswerLengths  = 1 << 27 // buckets times rows
	maxBucketFeatures = 1 << 22 // buckets times features
)

func init() {
	register(&command{
		name:    "bucketize",
		summary: "route batches of ids to the buckets that own them",
		details: fmt.Sprintf(`Reads one JSON object a line from standard input and answers each with a line:
the outputs, or {"error": NAME, "message": TEXT}. A bad line does not stop the
command or change its exit status. docs/bucketize.md lists the fields.

Limits: %d MiB a line, %d buckets, %d for buckets times rows, and
%d for buckets times features.`,
			maxRequestBytes>>20, kernels.MaxBuckets, maxAnswerLengths, maxBucketFeatures),
		example: `echo '{"num_buckets":2,"block_sizes":[4],"lengths":[2,1],"ids":[6,1,5]}' | suri bucketize`,
		define:  func(*pflag.FlagSet) action { return runBucketize },
	})
}

func runBucketize(ctx context.Context, con console, _ []string) (err error) {
	a, err := auto.Open()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, a.Close()) }()
	return answerLines(ctx, a, con.stdin, con.stdout)
}

// answerLines answers each request in r, before it reads the next.
func answerLines(ctx context.Context, a acc.Accelerator, r io.Reader, w io.Writer) error {
	in, out := bufio.NewReaderSize(r, 64<<10), bufio.NewWriter(w)
	for number := 1; ; number++ {
		line, err := orInterrupted(ctx, func() ([]byte, error) { return readRequestLine(in, maxRequestBytes) })
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err == nil && len(line) == 0:
			continue
		case err == nil:
			err = answerRequest(ctx, a, line, out)
		}

		if name := refusalName(err); name != "" {
			writeRefusal(out, name, fmt.Sprintf("line %d: %s", number, refusalMessage(err)))
		} else if err != nil {
			return fmt.Errorf("line %d: %w", number, err)
		}
		if err := out.Flush(); err != nil {
			return err
		}
	}
}

// readRequestLine returns the next line without surrounding space. It skips a
// line of more than limit bytes, and refuses it.
func readRequestLine(r *bufio.Reader, limit int) ([]byte, error) {
	var pieces [][]byte
	size := 0
	for {
		piece, err := r.ReadSlice('\n')
		if size += len(bytes.TrimSuffix(piece, []byte("\n"))); size <= limit {
			pieces = append(pieces, bytes.Clone(piece))
		} else {
			pieces = nil
		}
		switch {
		case errors.Is(err, bufio.ErrBufferFull):
			continue
		case err != nil && (size == 0 || !errors.Is(err, io.EOF)):
			return nil, err
		case size > limit:
			return nil, refuse("line_too_long", "the line has %d bytes, and the limit is %d", size, limit)
		}
		return bytes.TrimSpace(bytes.TrimPrefix(bytes.Join(pieces, nil), []byte("\ufeff"))), nil
	}
}

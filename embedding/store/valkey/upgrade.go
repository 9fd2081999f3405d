package valkey

import (
	"context"
	"log/slog"
	"slices"

	"github.com/suri/suri/embedding/store"
)

// upgradePieces is how many segments an upgrade makes between commits, which
// bounds the memory that it takes on the servers.
const upgradePieces = 8

// upgrade cuts the partitions of format 1, each a single hash of any size, into
// segments. It runs before a writer's first change, so its commits hold just the
// rows and metadata of the last one, and the next writer resumes it after a crash.
func (s *Store) upgrade(ctx context.Context) error {
	pieces := 0
	for !s.writer.upgraded {
		i := slices.IndexFunc(s.view.segments, func(seg *segment) bool { return seg.Uncut })
		if i < 0 {
			s.writer.upgraded = true
		} else if err := s.cutUp(ctx, s.view.segments[i], &pieces); err != nil {
			return err
		}
	}
	return nil
}

// cutUp lists as many keys of seg as a scan would, and carves them off in pieces.
// If those were all, the last piece stays, and seg is then like any other.
func (s *Store) cutUp(ctx context.Context, seg *segment, pieces *int) error {
	_, last := store.AllKeys()
	lowest := newSelection(seg.First, last, scanKeys)
	if err := s.list(ctx, seg.rows, lowest.add); err != nil {
		return err
	}
	if err := s.check(ctx, s.probes(seg)); err != nil {
		return err
	}
	keys := lowest.sorted()
	for len(keys) > 0 {
		// The rows of a model all have one width. If these do not, a piece may be
		// too large, and is halved when it is next written.
		sample, err := s.rowsOf(ctx, keys[:1])
		if err != nil {
			return err
		}
		seg.Width, seg.Top = max(seg.Width, len(sample[0])), keys[len(keys)-1]
		n := s.client.keysPerPiece(seg.Width)
		if n >= len(keys) {
			break
		}
		if *pieces == 0 {
			slog.InfoContext(ctx, "valkey: cutting the hashes of format 1 into smaller ones", "store", s.String())
		}
		if err := s.carve(ctx, seg, keys[:n], keys[:n], keys[n]); err != nil {
			return err
		}
		keys = keys[n:]
		if *pieces++; *pieces%upgradePieces == 0 {
			if err := s.commit(ctx, s.view.Metadata); err != nil {
				return err
			}
			seg = s.view.segments[slices.IndexFunc(s.view.segments, func(now *segment) bool { return now.Tag == seg.Tag })]
		}
	}
	seg.Uncut = lowest.last != last
	return nil
}

// keysPerPiece half fills a segment, and leaves the next listing some keys to cut off.
func (o *options) keysPerPiece(width int) int {
	return int(min(max(o.segmentBytes/2/weight(1, width), 1), scanKeys/2))
}

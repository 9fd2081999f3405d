package embedding

import (
	"encoding/binary"
	"slices"

	"github.com/suri/suri/embedding/internal/backing"
)

// own returns those of some ids of a table that are this rank's, and their rows if there are any.
func (t *Tables) own(table int, ids []int64, rows []float32) (ownIDs []int64, ownRows []float32) {
	if t.ranks == nil {
		return ids, rows
	}
	for i, id := range ids {
		if t.format.owner(table, id) == t.calls().Rank() {
			ownIDs, ownRows = append(ownIDs, id), append(ownRows, cut(rows, len(ids), i, i+1)...)
		}
	}
	return ownIDs, ownRows
}

// readEverywhere is readKeys across ranks. Each sends all the others its rows, each after a byte that
// says whether it exists.
func (t *Tables) readEverywhere(j *job, table int, ids []int64, rows []float32, found []bool) error {
	own, _ := t.own(table, ids, nil)
	stride := t.format.strides[table]
	var message []byte
	if len(own) > 0 {
		if err := t.readKeys(j, table, own, rows[:len(own)*stride], found[:len(own)]); err != nil {
			return err
		}
	}
	for i := range own {
		if message = append(message, 0); found[i] {
			message[len(message)-1] = 1
		}
		message = append(message, backing.Bytes(rows[i*stride:][:stride])...)
	}
	parts, err := t.calls().Exchange(j.ctx, slices.Repeat([][]byte{message}, t.calls().Size()))
	if err != nil {
		return err
	}
	for i, id := range ids {
		part := &parts[t.format.owner(table, id)]
		found[i] = (*part)[0] == 1
		*part = (*part)[1+copy(backing.Bytes(rows[i*stride:][:stride]), (*part)[1:]):]
	}
	return nil
}

// withBurials runs work, which deletes rows of this rank and reports their ids. Rank 0 records the others'.
func (t *Tables) withBurials(j *job, table int, work func(report func(ids []int64) error) error) error {
	calls := t.calls()
	return calls.Relay(j.ctx, func(send func([][]byte) error) error {
		return work(func(ids []int64) error {
			parts := make([][]byte, calls.Size())
			if calls.Rank() > 0 {
				parts[0], _ = binary.Append(nil, binary.LittleEndian, ids) // they have a fixed size
			}
			return send(parts)
		})
	}, func(part []byte) error {
		ids := make([]int64, len(part)/8)
		if _, err := binary.Decode(part, binary.LittleEndian, ids); err != nil {
			return err
		}
		return j.do(func() error { return t.bury(j.ctx, j, table, ids) })
	})
}

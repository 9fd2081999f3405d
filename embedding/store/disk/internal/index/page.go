package index

import (
	"encoding/binary"

	"github.com/suri/suri/embedding/store"
	"github.com/suri/suri/embedding/store/disk/internal/packed"
	"github.com/suri/suri/embedding/store/disk/internal/records"
)

// A page begins with its level, 0 for a leaf; a byte that only leaves use; and a count.
//
// A leaf has keys of one table: that table, the first id, each id less the first in as many bytes
// as the second byte says, and then each address. A branch has a key and an address for each child.
const (
	pageSize    = 1020 // 1 KiB as a record
	headerSize  = 4
	leafHeader  = headerSize + keySize
	keySize     = 12
	addressSize = 8
	maxEntries  = (pageSize - leafHeader) / addressSize
	maxChildren = (pageSize - headerSize) / (keySize + addressSize)
	// fewEntries is so few that a leaf that is being rewritten takes in its neighbour.
	fewEntries = 24
)

// Pages is the kind of the index's records.
var Pages = records.Kind{Width: pageSize, Index: true}

type page [pageSize]byte

var le = binary.LittleEndian

func (p *page) start(level, idSize, count int) {
	*p = page{byte(level), byte(idSize)}
	le.PutUint16(p[2:], uint16(count))
}

func putKey(dst []byte, key store.Key) {
	le.PutUint32(dst, key.Table)
	le.PutUint64(dst[4:], uint64(key.ID))
}

func keyAt(src []byte) store.Key {
	return store.Key{Table: le.Uint32(src), ID: int64(le.Uint64(src[4:]))}
}

// A leaf is a page read in place.
type leaf struct {
	first     store.Key
	count     int
	ids       packed.Array
	addresses []byte
}

func parseLeaf(p []byte) (leaf, error) {
	if len(p) != pageSize || p[0] != 0 {
		return leaf{}, records.Damaged("the index names a record that is no leaf")
	}
	idSize, count := int(p[1]), int(le.Uint16(p[2:]))
	if count == 0 || idSize > 8 || count > leafCapacity(idSize) {
		return leaf{}, records.Damaged("a leaf of the index claims %d ids of %d bytes", count, idSize)
	}
	return leaf{keyAt(p[headerSize:]), count, packed.Array{Bytes: p[leafHeader:], Size: idSize}, p[leafHeader+count*idSize:]}, nil
}

func leafCapacity(idSize int) int { return (pageSize - leafHeader) / (idSize + addressSize) }

func (l *leaf) address(i int) records.Address {
	return records.Address(le.Uint64(l.addresses[i*addressSize:]))
}

// find returns the address of a key, or zero.
func (l *leaf) find(key store.Key) records.Address {
	if key.Table != l.first.Table {
		return 0
	}
	i, found := l.ids.Find(0, l.count, uint64(key.ID-l.first.ID))
	if !found {
		return 0
	}
	return l.address(i)
}

func (l *leaf) appendTo(entries []Entry) []Entry {
	for i := range l.count {
		entries = append(entries, Entry{id: l.first.ID + int64(l.ids.At(i)), table: l.first.Table, Address: l.address(i)})
	}
	return entries
}

func idSize(entries []Entry) int {
	return packed.Size(uint64(entries[len(entries)-1].id - entries[0].id))
}

// fitLeaf returns how many of the entries, which are of one table, a leaf can take.
func fitLeaf(entries []Entry) int {
	n := min(len(entries), maxEntries)
	for n > leafCapacity(idSize(entries[:n])) {
		n--
	}
	return n
}

func (p *page) setLeaf(entries []Entry) {
	ids := packed.Array{Bytes: p[leafHeader:], Size: idSize(entries)}
	p.start(0, ids.Size, len(entries))
	putKey(p[headerSize:], entries[0].Key())
	for i, e := range entries {
		ids.Put(i, uint64(e.id-entries[0].id))
	}
	addresses := p[leafHeader+len(entries)*ids.Size:]
	for i, e := range entries {
		le.PutUint64(addresses[i*addressSize:], uint64(e.Address))
	}
}

func (p *page) setBranch(level int, children []child) {
	p.start(level, 0, len(children))
	for i, c := range children {
		entry := p[headerSize+i*(keySize+addressSize):]
		putKey(entry, c.first)
		le.PutUint64(entry[keySize:], uint64(c.page))
	}
}

func parseBranch(p []byte) (*branch, error) {
	if len(p) != pageSize || p[0] == 0 {
		return nil, records.Damaged("the index names a record that is no branch")
	}
	count := int(le.Uint16(p[2:]))
	if count == 0 || count > maxChildren {
		return nil, records.Damaged("a branch of the index claims %d children", count)
	}
	b := &branch{level: int(p[0]), children: make([]child, count)}
	for i := range b.children {
		entry := p[headerSize+i*(keySize+addressSize):]
		if b.children[i] = (child{first: keyAt(entry), page: records.Address(le.Uint64(entry[keySize:]))}); b.children[i].page == 0 {
			return nil, records.Damaged("a branch of the index has a child with no address")
		}
	}
	return b, nil
}

package arrangement

import (
	"bytes"
	"encoding/binary"
	"errors"
	"sync/atomic"
)

// ErrCorrupt reports stored state that is missing or malformed. State is
// derived data, so the remedy is to reinitialize the table.
var ErrCorrupt = errors.New("operator state is damaged")

// A page is searched as it is stored:
//
//	count (2 bytes) | flags (1) | length of shared (1) | shared | slots | entries
//
// shared is a prefix of every key. A slot is the next 4 bytes of its key and
// the entry's offset (2), so a search seldom looks at an entry. Entries hold
// whole keys, which lets a cursor hand them out without copying.
const (
	defaultPageSize = 8 << 10
	pageHeaderSize  = 4
	slotSize        = 6
	maxShared       = 255
	flagHasUpdates  = 1 // some entry has weight 0
)

type page struct {
	data       []byte
	shared     []byte
	slots      []byte
	entries    []byte
	count      int
	referenced atomic.Bool // since the cache last swept it
}

func parsePage(data []byte) (*page, error) {
	if len(data) < pageHeaderSize {
		return nil, ErrCorrupt
	}
	count := int(binary.LittleEndian.Uint16(data))
	slots := pageHeaderSize + int(data[3])
	entries := slots + count*slotSize
	if count == 0 || entries >= len(data) {
		return nil, ErrCorrupt
	}
	return &page{
		data:    data,
		shared:  data[pageHeaderSize:slots],
		slots:   data[slots:entries],
		entries: data[entries:],
		count:   count,
	}, nil
}

func (p *page) size() int64      { return int64(len(p.data)) }
func (p *page) hasUpdates() bool { return p.data[2]&flagHasUpdates != 0 }

// at returns the bytes that begin with entry i.
func (p *page) at(i int) []byte {
	return p.entries[binary.LittleEndian.Uint16(p.slots[i*slotSize+4:]):]
}

func (p *page) key(i int) []byte { return entryKey(p.at(i)) }

// search returns the first position, not below low, whose key is at least key.
func (p *page) search(key []byte, low int) int {
	if order := comparePrefix(key, p.shared); order < 0 {
		return low
	} else if order > 0 {
		return p.count
	}
	head := uint32(keyHead(key[len(p.shared):]) >> 32)
	for high := p.count; low < high; {
		middle := (low + high) >> 1
		other := binary.LittleEndian.Uint32(p.slots[middle*slotSize:])
		if other < head || other == head && bytes.Compare(p.key(middle), key) < 0 {
			low = middle + 1
		} else {
			high = middle
		}
	}
	return low
}

// pageBuilder collects entries, in key order, for one page after another.
type pageBuilder struct {
	entries []byte
	offsets []uint16
	flags   byte
}

// fits reports whether e leaves the page within size bytes, give or take the
// shared prefix. Any entry fits an empty page.
func (b *pageBuilder) fits(e *entry, size int) bool {
	const slack = 48
	used := len(b.entries) + len(b.offsets)*slotSize
	return used == 0 || used+len(e.key)+len(e.value)+slack <= size
}

func (b *pageBuilder) add(e *entry) {
	b.offsets = append(b.offsets, uint16(len(b.entries)))
	b.entries = appendEntry(b.entries, e.key, e.weight, e.value)
	if e.weight == 0 {
		b.flags |= flagHasUpdates
	}
}

// finish returns the page's bytes and empties the builder.
func (b *pageBuilder) finish() []byte {
	count := len(b.offsets)
	first, last := entryKey(b.entries), entryKey(b.entries[b.offsets[count-1]:])
	shared := min(sharedLength(first, last), maxShared)

	data := make([]byte, 0, pageHeaderSize+shared+count*slotSize+len(b.entries))
	data = binary.LittleEndian.AppendUint16(data, uint16(count))
	data = append(data, b.flags, byte(shared))
	data = append(data, first[:shared]...)
	for _, offset := range b.offsets {
		head := keyHead(entryKey(b.entries[offset:])[shared:])
		data = binary.LittleEndian.AppendUint32(data, uint32(head>>32))
		data = binary.LittleEndian.AppendUint16(data, offset)
	}
	data = append(data, b.entries...)
	*b = pageBuilder{entries: b.entries[:0], offsets: b.offsets[:0]}
	return data
}

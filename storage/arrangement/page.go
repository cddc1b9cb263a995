package arrangement

import (
	"bytes"
	"encoding/binary"
	"errors"
	"sort"
	"sync/atomic"
)

// ErrCorrupt reports stored state that is missing or malformed. State is
// derived data, so the remedy is to reinitialize the table.
var ErrCorrupt = errors.New("operator state is damaged")

// A page is searched as it is stored:
//
//	count (2 bytes) | offset of the last entry (2) | flags (1) | length of shared (1) | shared | slots | entries
//
// shared is a prefix of every key. The entries are in groups, each with a slot:
// the next 4 bytes of its first key, and its offset (2). A search finds the group
// by the slots and reads on from there. Entries hold whole keys, which lets a
// cursor hand them out without copying.
const (
	defaultPageSize = 8 << 10
	pageHeaderSize  = 6
	groupSize       = 16
	slotSize        = 6
	maxShared       = 255
	flagHasUpdates  = 1 // some entry has weight 0
)

type page struct {
	data       []byte
	shared     []byte
	slots      []byte
	entries    []byte
	referenced atomic.Bool // since the cache last swept it
}

func parsePage(data []byte) (*page, error) {
	if len(data) < pageHeaderSize {
		return nil, ErrCorrupt
	}
	p := &page{data: data}
	slots := pageHeaderSize + int(data[5])
	entries := slots + (p.count()+groupSize-1)/groupSize*slotSize
	if p.count() == 0 || entries+p.last() >= len(data) {
		return nil, ErrCorrupt
	}
	p.shared, p.slots, p.entries = data[pageHeaderSize:slots], data[slots:entries], data[entries:]
	return p, nil
}

func (p *page) count() int       { return int(binary.LittleEndian.Uint16(p.data)) }
func (p *page) last() int        { return int(binary.LittleEndian.Uint16(p.data[2:])) }
func (p *page) hasUpdates() bool { return p.data[4]&flagHasUpdates != 0 }
func (p *page) size() int64      { return int64(len(p.data)) }
func (p *page) groups() int      { return len(p.slots) / slotSize }

// start returns the offset of a group's first entry.
func (p *page) start(group int) int {
	return int(binary.LittleEndian.Uint16(p.slots[group*slotSize+4:]))
}

func (p *page) key(offset int) []byte { return entryKey(p.entries[offset:]) }

// search returns the offset of the first entry whose key is at least key, or of
// the end. That entry must not be before the offset from.
func (p *page) search(key []byte, from int) int {
	if order := comparePrefix(key, p.shared); order < 0 {
		return from
	} else if order > 0 {
		return len(p.entries)
	}
	head := uint32(keyHead(key[len(p.shared):]) >> 32)
	low := 1
	for high := p.groups(); low < high; {
		middle := (low + high) >> 1
		other := binary.LittleEndian.Uint32(p.slots[middle*slotSize:])
		if other < head || other == head && bytes.Compare(p.key(p.start(middle)), key) < 0 {
			low = middle + 1
		} else {
			high = middle
		}
	}
	var e entry
	at := max(from, p.start(low-1))
	for at < len(p.entries) {
		next := e.decode(p.entries, at)
		if bytes.Compare(e.key, key) >= 0 {
			break
		}
		at = next
	}
	return at
}

// before returns the offset of the entry before the one at an offset, or -1.
func (p *page) before(offset int) int {
	group := sort.Search(p.groups(), func(group int) bool { return p.start(group) >= offset }) - 1
	if group < 0 {
		return -1
	}
	var e entry
	at := p.start(group)
	for next := at; next < offset; next = e.decode(p.entries, at) {
		at = next
	}
	return at
}

// pageBuilder collects entries, in key order, for one page after another.
type pageBuilder struct {
	entries     []byte
	starts      []uint16
	count, last int
	flags       byte
}

// fits reports whether e leaves the page within size bytes, give or take the
// shared prefix. Any entry fits an empty page.
func (b *pageBuilder) fits(e *entry, size int) bool {
	const slack = 48
	used := len(b.entries) + len(b.starts)*slotSize
	return used == 0 || used+len(e.key)+len(e.value)+slack <= size
}

func (b *pageBuilder) add(e *entry) {
	if b.last = len(b.entries); b.count%groupSize == 0 {
		b.starts = append(b.starts, uint16(b.last))
	}
	b.entries, b.count = appendEntry(b.entries, e.key, e.weight, e.value), b.count+1
	if e.weight == 0 {
		b.flags |= flagHasUpdates
	}
}

// finish returns the page's bytes and empties the builder.
func (b *pageBuilder) finish() []byte {
	first := entryKey(b.entries)
	shared := min(sharedLength(first, entryKey(b.entries[b.last:])), maxShared)

	data := make([]byte, 0, pageHeaderSize+shared+len(b.starts)*slotSize+len(b.entries))
	data = binary.LittleEndian.AppendUint16(data, uint16(b.count))
	data = binary.LittleEndian.AppendUint16(data, uint16(b.last))
	data = append(data, b.flags, byte(shared))
	data = append(data, first[:shared]...)
	for _, start := range b.starts {
		head := keyHead(entryKey(b.entries[start:])[shared:])
		data = binary.LittleEndian.AppendUint32(data, uint32(head>>32))
		data = binary.LittleEndian.AppendUint16(data, start)
	}
	data = append(data, b.entries...)
	*b = pageBuilder{entries: b.entries[:0], starts: b.starts[:0]}
	return data
}

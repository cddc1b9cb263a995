package vector

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/zeebo/xxh3"
)

// KeySet numbers distinct keys from 0, in order of first appearance. It is the
// hash table behind grouping and joining. All its keys must have the same
// fields. The zero KeySet is empty and ready to use.
type KeySet struct {
	slots []keySlot // open addressing; the length is a power of two
	shift int
	data  []byte
	ends  []int
}

type keySlot struct {
	// word is the key itself when it is short, so that most probes read nothing
	// else. Otherwise it is the key's hash.
	word  uint64
	id    int32
	state slotState
}

type slotState uint8

const (
	slotEmpty slotState = iota
	slotShort
	slotLong
)

// Len returns the number of distinct keys.
func (s *KeySet) Len() int { return len(s.ends) }

// Key returns the key with the given number. Its bytes never change.
func (s *KeySet) Key(id int32) []byte {
	start := 0
	if id > 0 {
		start = s.ends[id-1]
	}
	return s.data[start:s.ends[id]:s.ends[id]]
}

// Size estimates the bytes that the set holds.
func (s *KeySet) Size() int { return 16*len(s.slots) + cap(s.data) + 8*cap(s.ends) }

// Add returns the number of each key, giving the next free ones to new keys. It reuses the memory of ids.
func (s *KeySet) Add(keys *Keys, ids []int32) []int32 {
	ids = slices.Grow(ids[:0], keys.Len())[:keys.Len()]
	var group probeGroup
	for start := 0; start < len(ids); start += len(group.words) {
		for i := range group.load(s, keys, start) {
			ids[start+i] = s.add(group.words[i], group.states[i], keys.At(start+i))
		}
	}
	return ids
}

// AddKey is Add for a single key.
func (s *KeySet) AddKey(key []byte) int32 {
	if len(key) > 8 {
		return s.add(xxh3.Hash(key), slotLong, key)
	}
	var padded [8]byte
	copy(padded[:], key)
	return s.add(binary.LittleEndian.Uint64(padded[:]), slotShort, key)
}

// Find returns the number of each key, or -1 for one that is not in the set. It
// reuses the memory of ids, and may run on several goroutines at once.
func (s *KeySet) Find(keys *Keys, ids []int32) []int32 {
	ids = slices.Grow(ids[:0], keys.Len())[:keys.Len()]
	for i := range ids {
		ids[i] = -1
	}
	var group probeGroup
	for start := 0; start < len(ids) && s.slots != nil; start += len(group.words) {
		for i := range group.load(s, keys, start) {
			if slot := s.probe(group.words[i], group.states[i], keys.At(start+i)); slot.state != slotEmpty {
				ids[start+i] = slot.id
			}
		}
	}
	return ids
}

// probeGroup is the next few keys to look up.
type probeGroup struct {
	words  [64]uint64
	states [64]slotState
	// touched is written only so that the reads of the slots are not optimized away.
	touched slotState
}

// load takes the keys from start on, and returns how many. It reads their
// slots in a loop so tight that the cache misses overlap.
func (g *probeGroup) load(s *KeySet, keys *Keys, start int) int {
	const slotsInCache = 1 << 13
	n := min(len(g.words), keys.Len()-start)
	for i := range n {
		g.words[i], g.states[i] = keys.word(start + i)
	}
	if len(s.slots) > slotsInCache {
		var touched slotState
		for _, word := range g.words[:n] {
			touched |= s.slots[s.home(word)].state
		}
		g.touched = touched
	}
	return n
}

func (k *Keys) word(i int) (uint64, slotState) {
	length := k.ends[i] - k.starts[i]
	if length > 8 {
		return xxh3.Hash(k.At(i)), slotLong
	}
	return binary.LittleEndian.Uint64(k.data[k.starts[i]:]) & (1<<(8*uint(length)) - 1), slotShort
}

func (s *KeySet) add(word uint64, state slotState, key []byte) int32 {
	if 2*len(s.ends) >= len(s.slots) {
		s.grow()
	}
	slot := s.probe(word, state, key)
	if slot.state == slotEmpty {
		*slot = keySlot{word: word, id: int32(len(s.ends)), state: state}
		s.data = append(s.data, key...)
		s.ends = append(s.ends, len(s.data))
	}
	return slot.id
}

// probe returns the slot that holds key, or the empty one where it belongs.
func (s *KeySet) probe(word uint64, state slotState, key []byte) *keySlot {
	for at := s.home(word); ; at = (at + 1) & (len(s.slots) - 1) {
		slot := &s.slots[at]
		if slot.state == slotEmpty ||
			slot.word == word && slot.state == state && (state == slotShort || bytes.Equal(s.Key(slot.id), key)) {
			return slot
		}
	}
}

func (s *KeySet) home(word uint64) int {
	high, low := bits.Mul64(word, 0x9E3779B97F4A7C15)
	return int((high ^ low) * 0x9E3779B97F4A7C15 >> s.shift)
}

func (s *KeySet) grow() {
	old := s.slots
	s.slots = make([]keySlot, max(16, 2*len(old)))
	s.shift = 64 - bits.TrailingZeros(uint(len(s.slots)))
	for _, slot := range old {
		if slot.state == slotEmpty {
			continue
		}
		at := s.home(slot.word)
		for s.slots[at].state != slotEmpty {
			at = (at + 1) & (len(s.slots) - 1)
		}
		s.slots[at] = slot
	}
}

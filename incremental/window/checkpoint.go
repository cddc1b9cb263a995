package window

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/dyntab/dyntab/storage/arrangement"
)

// checkpointRows is about how far apart checkpoints are, so a small partition has none.
const checkpointRows = 64

// checkpoints holds, for some places in each partition, the carries of the calls:
// what they must know of the rows before that place.
//
// State: a key or a prefix of one -> the length and the bytes of each call's carry.
type checkpoints struct {
	stored *arrangement.Cursor
	writer *arrangement.Writer
	// betweenPeers says that no checkpoint may part rows of equal order.
	betweenPeers bool
}

// carrier is a function that can resume from a checkpoint.
type carrier interface {
	// carries returns the carry just before each of the rows, or nil if the call
	// needs none. A function either computes or carries, and the rows come in order.
	carries(rows []row) [][]byte
}

func newCheckpoints(state *arrangement.Arrangement, betweenPeers bool) *checkpoints {
	return &checkpoints{stored: state.Before(), writer: state.Writer(), betweenPeers: betweenPeers}
}

// rewind returns the last checkpoint before key, or else the start of the partition, and drops the later ones.
func (c *checkpoints) rewind(partition, key []byte) (start, carry []byte) {
	for ok := c.stored.SeekPrefixLast(partition); ok; ok = c.stored.Prev() {
		if bytes.Compare(c.stored.Key(), key) <= 0 {
			return c.stored.Key(), c.stored.Value()
		}
		c.writer.Add(c.stored.Key(), -1, nil)
	}
	return partition, nil
}

// save writes the checkpoints of the tape's segments, with functions that have computed nothing.
func (c *checkpoints) save(t *tape, functions []function) error {
	var rows []row
	var keys [][]byte
	spacing := min(checkpointRows, t.pageRows)
	for i := range t.segments {
		s := &t.segments[i]
		for at := s.start + spacing; at < s.end; at++ {
			key := t.key(at)
			if c.betweenPeers {
				key = t.peers(key)
			}
			if bytes.HasPrefix(t.key(at-1), key) {
				continue
			}
			if rows, keys = append(rows, row{s, at}), append(keys, slices.Clone(key)); len(rows)*spacing >= t.pageRows {
				c.write(rows, keys, functions)
				rows, keys = rows[:0], keys[:0]
			}
			at += spacing - 1
		}
	}
	c.write(rows, keys, functions)
	return c.stored.Err()
}

func (c *checkpoints) write(rows []row, keys [][]byte, functions []function) {
	values := make([][]byte, len(rows))
	for _, f := range functions {
		var carries [][]byte
		if f, ok := f.(carrier); ok {
			carries = f.carries(rows)
		}
		for i := range values {
			var carry []byte
			if carries != nil {
				carry = carries[i]
			}
			values[i] = append(binary.AppendUvarint(values[i], uint64(len(carry))), carry...)
		}
	}
	for i, key := range keys {
		c.writer.Add(key, 1, values[i])
	}
}

// carryOf returns what c knows of the rows before the segment. It is empty at the start of a partition.
func (s *segment) carryOf(c call) []byte {
	var carry []byte
	for i, rest := 0, s.carry; i <= c.index && len(rest) > 0; i++ {
		length, width := binary.Uvarint(rest)
		carry, rest = rest[width:width+int(length)], rest[width+int(length):]
	}
	return carry
}

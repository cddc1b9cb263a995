package provider

import (
	"bytes"
	"fmt"
	"hash/maphash"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/dyntab/dyntab/internal/statement"
	"github.com/dyntab/dyntab/internal/vector"
)

// holders enforces a key: it knows which row holds each value, with the statement's edits on top.
// A seekable key costs a seek for each value. Any other costs nothing for a value whose hash
// is new, and else a scan, until it pays to remember every row.
type holders struct {
	key    *key
	access *statement.Access
	// rows has nil for a value that the statement has freed.
	rows map[string][]vector.Value
	// complete says that rows has every value in the table.
	complete bool
	probes   int
	// memo is nil unless the table is locked. fresh says that the key may be added to it.
	memo  *statement.KeyMemo
	fresh bool
}

// maxProbes is how many scans for one value cost about as much as remembering every row.
const maxProbes = 16

// maxHashes is the most rows whose hashes are worth their memory, about 20 bytes each.
const maxHashes = 4 << 20

// valueOf returns a row's value of the key, or "" if there is no row or a part is NULL.
func (h *holders) valueOf(row []vector.Value) string {
	var encoded []byte
	for _, position := range h.key.positions {
		if row == nil || row[position].Null {
			return ""
		}
		part := row[position]
		if text, is := h.key.table.schema[position].Type.(sql.StringType); is && part.Type.Kind == vector.Varchar && text.Collation() != sql.Collation_Default {
			var weights bytes.Buffer
			if text.Collation().WriteWeightString(&weights, part.Str) == nil {
				part.Str = weights.String()
			}
		}
		encoded = vector.AppendKey(encoded, part, vector.Order{})
	}
	return string(encoded)
}

// check fails, with the error that ON DUPLICATE KEY UPDATE waits for, if another row holds the value that an edit takes.
func (h *holders) check(ctx *sql.Context, before, after []vector.Value) error {
	value := h.valueOf(after)
	if value == "" || value == h.valueOf(before) {
		return nil
	}
	holder, err := h.holder(after, value)
	if holder == nil || err != nil {
		return err
	}
	existing, err := h.key.table.toRow(ctx, holder)
	if err != nil {
		return err
	}
	parts := make([]any, len(h.key.positions))
	for i, position := range h.key.positions {
		parts[i] = existing[position]
	}
	return sql.NewUniqueKeyErr(fmt.Sprint(parts), h.key.primary, existing)
}

// holder returns the row that has the same value as like, or nil.
func (h *holders) holder(like []vector.Value, value string) ([]vector.Value, error) {
	if row, known := h.rows[value]; known || h.complete {
		return row, nil
	}
	hashes, err := h.hashes()
	if _, possible := hashes[hashOf(value)]; err != nil || hashes != nil && !possible {
		return nil, err
	}
	if h.probes++; h.key.seekable || h.probes <= maxProbes {
		constraints := map[uint32]vector.Constraint{}
		for _, position := range h.key.positions {
			constraints[uint32(h.key.table.columns[position].ID)] = vector.OneOf([]vector.Value{like[position]})
		}
		first := h.key.positions[0]
		err := h.load(constraints, func(batch *vector.Batch, i int) bool { return batch.Columns[first].Value(i).Compare(like[first]) == 0 })
		// Under a collation, a row that is spelled otherwise may still hold the value.
		if err != nil || h.key.comparable || h.rows[value] != nil {
			return h.rows[value], err
		}
	}
	h.complete = true
	err = h.load(nil, func(*vector.Batch, int) bool { return true })
	return h.rows[value], err
}

// load remembers the wanted rows, unless the statement has changed who holds their values.
func (h *holders) load(constraints map[uint32]vector.Constraint, wanted func(*vector.Batch, int) bool) error {
	t := h.key.table
	return h.access.Scan(t.object, constraints, func(batch *vector.Batch) error {
		for i := range batch.Len() {
			if batch.Columns[h.key.positions[0]].Value(i).Null || !wanted(batch, i) {
				continue
			}
			stored := batch.Row(i)[:len(t.columns)]
			value := h.valueOf(stored)
			if _, known := h.rows[value]; !known {
				h.rows[value] = stored
			}
		}
		return nil
	})
}

var hashSeed = maphash.MakeSeed()

func hashOf(value string) uint64 { return maphash.String(hashSeed, value) }

// hashes returns the memo's hashes of the key, and makes them if it may. It returns nil if there are none.
func (h *holders) hashes() (map[uint64]struct{}, error) {
	if h.memo == nil || h.key.seekable {
		return nil, nil
	}
	if known := h.memo.Hashes[h.key.id]; known != nil || !h.fresh || h.key.table.rows > maxHashes {
		return known, nil
	}
	hashes, row := map[uint64]struct{}{}, make([]vector.Value, len(h.key.table.columns))
	err := h.access.Scan(h.key.table.object, nil, func(batch *vector.Batch) error {
		for i := range batch.Len() {
			for _, position := range h.key.positions {
				row[position] = batch.Columns[position].Value(i)
			}
			hashes[hashOf(h.valueOf(row))] = struct{}{}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	for value := range h.rows {
		hashes[hashOf(value)] = struct{}{}
	}
	h.memo.Hashes[h.key.id] = hashes
	return hashes, nil
}

func (h *holders) move(before, after []vector.Value) {
	value := h.valueOf(after)
	h.rows[h.valueOf(before)] = nil
	h.rows[value] = after
	if h.memo == nil || h.memo.Hashes[h.key.id] == nil {
		return
	}
	hashes := h.memo.Hashes[h.key.id]
	if hashes[hashOf(value)] = struct{}{}; len(hashes) > 2*maxHashes {
		delete(h.memo.Hashes, h.key.id)
	}
}

// frees reports whether an edit gives up a value.
func (h *holders) frees(before, after []vector.Value) bool {
	value := h.valueOf(before)
	return value != "" && value != h.valueOf(after)
}

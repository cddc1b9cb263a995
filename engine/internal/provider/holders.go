package provider

import (
	"bytes"
	"fmt"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/dyntab/dyntab/internal/statement"
	"github.com/dyntab/dyntab/internal/vector"
)

// holders enforces a key: it knows which row holds each value, with the statement's edits on top.
// A seekable key costs a seek for each value. Any other costs a scan, until it pays to remember every row.
type holders struct {
	key    *key
	access *statement.Access
	// rows has nil for a value that the statement has freed.
	rows map[string][]vector.Value
	// complete says that rows has every value in the table.
	complete bool
	probes   int
}

// maxProbes is how many scans for one value cost about as much as remembering every row.
const maxProbes = 16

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
	if _, known := h.rows[value]; !known && !h.complete {
		if err := h.load(after, value); err != nil {
			return err
		}
	}
	if h.rows[value] == nil {
		return nil
	}
	existing, err := h.key.table.toRow(ctx, h.rows[value])
	if err != nil {
		return err
	}
	parts := make([]any, len(h.key.positions))
	for i, position := range h.key.positions {
		parts[i] = existing[position]
	}
	return sql.NewUniqueKeyErr(fmt.Sprint(parts), h.key.primary, existing)
}

// load reads the stored row with the same value as row, or else every row.
func (h *holders) load(row []vector.Value, wanted string) error {
	t, constraints := h.key.table, map[uint32]vector.Constraint{}
	h.probes++
	if h.complete = !h.key.seekable && (!h.key.comparable || h.probes > maxProbes); !h.complete {
		for _, position := range h.key.positions {
			constraints[uint32(t.columns[position].ID)] = vector.OneOf([]vector.Value{row[position]})
		}
	}
	first := h.key.positions[0]
	return h.access.Scan(t.object, constraints, func(batch *vector.Batch) error {
		for i := range batch.Len() {
			if v := batch.Columns[first].Value(i); v.Null || !h.complete && v.Compare(row[first]) != 0 {
				continue
			}
			stored := batch.Row(i)[:len(t.columns)]
			value := h.valueOf(stored)
			if _, known := h.rows[value]; !known && (h.complete || value == wanted) {
				h.rows[value] = stored
			}
		}
		return nil
	})
}

func (h *holders) move(before, after []vector.Value) {
	h.rows[h.valueOf(before)] = nil
	h.rows[h.valueOf(after)] = after
}

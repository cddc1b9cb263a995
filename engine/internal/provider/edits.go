package provider

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/dyntab/dyntab/internal/access"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/statement"
	"github.com/dyntab/dyntab/internal/vector"
)

// edits is what a statement has done to one table so far.
type edits struct {
	table     *table
	statement *Statement
	access    *statement.Access
	locked    bool
	rows      []*edit
	// written finds an edit by its row after, since a later row with the same key may replace that.
	written map[string]*edit
	keys    []*holders
	// parents are the other ends of the table's foreign keys, from the first row that needs them.
	parents []*reference
	// unfollowed are the updates and deletes that other tables' foreign keys have yet to follow.
	unfollowed []edit
}

// edit is one row. An inserted row has nothing before, and a deleted one nothing after.
type edit struct{ before, after []vector.Value }

// editsOf returns the statement's edits of a table, and first locks it if asked to.
func (s *Statement) editsOf(t *table, lock bool) (*edits, error) {
	i := slices.IndexFunc(s.edits, func(e *edits) bool { return e.table.object.ID == t.object.ID })
	if i >= 0 && (s.edits[i].locked || !lock) {
		return s.edits[i], nil
	}
	if err := s.access.Target(t.object, lock); err != nil {
		return nil, err
	}
	s.forgetLookups()
	if i < 0 {
		e := &edits{table: t, statement: s, access: s.access, written: map[string]*edit{}}
		for _, k := range t.keys {
			e.keys = append(e.keys, &holders{key: k, access: s.access, rows: map[string][]vector.Value{}})
		}
		i, s.edits = len(s.edits), append(s.edits, e)
	}
	s.edits[i].locked = lock
	for _, key := range s.edits[i].keys {
		key.memo, key.fresh = s.access.KeyMemo(t.object)
	}
	return s.edits[i], nil
}

// requireWriter lets only a role that could lock a table by writing do so otherwise.
func (s *Statement) requireWriter(t *table) error {
	if s.access.Rights().Holds(access.Delete, t.object) {
		return nil
	}
	return s.access.Rights().Require(access.Update, t.object)
}

// lock keeps other writers off a table.
func (s *Statement) lock(t *table) error {
	if err := s.requireWriter(t); err != nil {
		return err
	}
	_, err := s.editsOf(t, true)
	return err
}

// replace records an edit, unless it would break a key.
func (e *edits) replace(ctx *sql.Context, before, after []vector.Value) error {
	var earlier *edit
	if before != nil {
		earlier = e.written[identity(before)]
	}
	return e.amend(ctx, earlier, before, after)
}

// amend is replace for a row whose edit so far is known. That is nil if the row is new, or as it is stored.
func (e *edits) amend(ctx *sql.Context, row *edit, before, after []vector.Value) error {
	for _, key := range e.keys {
		if err := key.check(ctx, before, after); err != nil {
			return err
		}
	}
	if err := e.checkParents(ctx, before, after); err != nil {
		return err
	}
	for _, key := range e.keys {
		key.move(before, after)
	}
	if slices.ContainsFunc(e.keys, func(key *holders) bool { return key.frees(before, after) }) {
		e.unfollowed = append(e.unfollowed, edit{before, after})
	}
	if row == nil {
		row = &edit{before: before}
		e.rows = append(e.rows, row)
	} else {
		delete(e.written, identity(before))
	}
	if row.after = after; after != nil && len(e.keys) > 0 {
		e.written[identity(after)] = row
	}
	return nil
}

// identity is equal for two rows only if they are held alike, which is stricter than SQL's equality.
func identity(row []vector.Value) string {
	var id []byte
	for _, v := range row {
		if v.Null {
			id = append(id, 0)
			continue
		}
		id = binary.AppendUvarint(append(id, 1), v.Int.Low^math.Float64bits(v.Float))
		id = binary.AppendVarint(id, v.Int.High)
		id = append(binary.AppendUvarint(id, uint64(len(v.Str))), v.Str...)
	}
	return string(id)
}

// change returns the edits as batches. The executor's rows carry no id, so one
// scan, which seeks if the table has a storage key, finds the stored rows again.
func (e *edits) change() (statement.TableChange, error) {
	var types []vector.Type
	for _, column := range e.table.columns {
		types = append(types, column.Type)
	}
	stored := append(slices.Clip(types), vector.IntegerType)
	change := statement.TableChange{
		Table: e.table.object, Inserted: vector.NewBatch(types),
		Deleted: vector.NewBatch(stored), Updated: vector.NewBatch(slices.Concat(stored, types)),
	}
	wanted := map[string][]*edit{}
	for _, row := range e.rows {
		if row.before != nil {
			id := identity(row.before)
			wanted[id] = append(wanted[id], row)
		} else if row.after != nil {
			change.Inserted.AppendRow(1, row.after...)
		}
	}
	if len(wanted) == 0 {
		return change, nil
	}
	err := e.access.Scan(e.table.object, e.constraints(), func(batch *vector.Batch) error {
		for i := range batch.Len() {
			row := batch.Row(i)
			id := identity(row[:len(types)])
			waiting := wanted[id]
			switch {
			case len(waiting) == 0:
				continue
			case waiting[0].after == nil:
				change.Deleted.AppendRow(1, row...)
			default:
				change.Updated.AppendRow(1, append(row, waiting[0].after...)...)
			}
			if wanted[id] = waiting[1:]; len(waiting) == 1 {
				delete(wanted, id)
			}
		}
		return nil
	})
	if err == nil && len(wanted) > 0 {
		err = sqlerr.New(sqlerr.Conflict, "a row of table %s that the statement read is not there to change", e.table.object.Name)
	}
	return change, err
}

// constraints wants the storage keys of the rows that were changed or deleted.
func (e *edits) constraints() map[uint32]vector.Constraint {
	constraints := map[uint32]vector.Constraint{}
	for _, id := range e.table.object.Table.Key {
		position := e.table.object.Table.IndexOfID(id)
		var values []vector.Value
		null := false
		for _, row := range e.rows {
			if row.before != nil {
				values, null = append(values, row.before[position]), null || row.before[position].Null
			}
		}
		constraint := vector.OneOf(values)
		constraint.Null = null
		constraints[uint32(id)] = constraint
	}
	return constraints
}

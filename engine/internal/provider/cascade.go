package provider

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/vector"
)

// maxCascades is how many steps a change may take from table to table, for each table that it reaches.
const maxCascades = 15

// cascade does what foreign keys say about the values that the statement has freed.
// Each step costs one scan of a child, however many rows of the parent have changed.
func (s *Statement) cascade(ctx *sql.Context) error {
	for step := 0; ; step++ {
		i := slices.IndexFunc(s.edits, func(e *edits) bool { return len(e.unfollowed) > 0 })
		if i < 0 || !checksForeignKeys(ctx) {
			return nil
		}
		if step > maxCascades*len(s.edits) {
			return sqlerr.New(sqlerr.Limit, "foreign keys cascade past the limit of %d steps", maxCascades)
		}
		freed := s.edits[i].unfollowed
		s.edits[i].unfollowed = nil
		for _, r := range s.referencesTo(s.edits[i].table) {
			if err := s.follow(ctx, r, freed); err != nil {
				return err
			}
		}
	}
}

// follow changes the rows of a child that refer to rows which the parent has changed.
func (s *Statement) follow(ctx *sql.Context, r *reference, changed []edit) error {
	freed := map[string]edit{}
	var firsts []vector.Value
	for _, row := range changed {
		if r.parent.frees(row.before, row.after) {
			freed[r.parent.valueOf(row.before)] = row
			firsts = append(firsts, row.before[r.parent.key.positions[0]])
		}
	}
	if len(freed) == 0 {
		return nil
	}
	child, err := s.editsOf(r.child, true)
	if err != nil {
		return err
	}
	constraints := map[uint32]vector.Constraint{}
	if r.parent.key.comparable {
		constraints[uint32(r.child.columns[r.positions[0]].ID)] = vector.OneOf(firsts)
	}
	orphans, err := child.current(constraints, func(row []vector.Value) bool {
		return r.isSet(row) && freed[r.parent.valueOf(r.asParent(row))].before != nil
	})
	if err != nil {
		return err
	}
	for _, orphan := range orphans {
		after, err := r.act(ctx, orphan.values, freed[r.parent.valueOf(r.asParent(orphan.values))].after)
		if err != nil {
			return err
		}
		if err := child.amend(ctx, orphan.edit, orphan.values, after); err != nil {
			return err
		}
	}
	return nil
}

// act returns what becomes of a child's row when its parent becomes another row, or nil.
func (r *reference) act(ctx *sql.Context, row, parent []vector.Value) (after []vector.Value, err error) {
	action := sql.ForeignKeyReferentialAction(r.OnUpdate)
	if parent == nil {
		action = sql.ForeignKeyReferentialAction(r.OnDelete)
	}
	if action != sql.ForeignKeyReferentialAction_Cascade && action != sql.ForeignKeyReferentialAction_SetNull {
		return nil, sql.ErrForeignKeyParentViolation.New(r.Name, r.child.Name(), r.Parent, r.spell(row))
	}
	if action == sql.ForeignKeyReferentialAction_Cascade && parent == nil {
		return nil, nil
	}
	after, key := slices.Clone(row), r.parent.key
	for i, position := range r.positions {
		after[position] = vector.NullValue(r.child.columns[position].Type)
		if action == sql.ForeignKeyReferentialAction_Cascade && err == nil {
			after[position], err = r.child.convert(ctx, parent[key.positions[i]], key.table.schema[key.positions[i]].Type, position)
		}
	}
	return after, err
}

// currentRow is a row as the statement has left it so far. Its edit is nil if it is as stored.
type currentRow struct {
	values []vector.Value
	edit   *edit
}

// current returns the wanted rows, with the edits on top of those that are stored.
func (e *edits) current(constraints map[uint32]vector.Constraint, wanted func([]vector.Value) bool) (rows []currentRow, err error) {
	edited := map[string]int{}
	for _, row := range e.rows {
		if wanted(row.before) {
			edited[identity(row.before)]++
		}
		if wanted(row.after) {
			rows = append(rows, currentRow{row.after, row})
		}
	}
	err = e.access.Scan(e.table.object, constraints, func(batch *vector.Batch) error {
		for i := range batch.Len() {
			row := batch.Row(i)[:len(e.table.columns)]
			if !wanted(row) {
				continue
			}
			if id := identity(row); edited[id] > 0 {
				edited[id]--
			} else {
				rows = append(rows, currentRow{values: row})
			}
		}
		return nil
	})
	return rows, err
}

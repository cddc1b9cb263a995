package provider

import (
	"slices"
	"strings"
	"time"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/dyntab/dyntab/internal/access"
	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/vector"
)

// reference is a foreign key with both its ends. Whoever writes the child, or frees a
// value of the parent, holds the child's lock, so the two cannot pass each other.
type reference struct {
	catalog.MySQLForeignKey
	child *table
	// parent is nil if broken says why the key has no other end.
	parent *holders
	broken error
	// positions are the child's columns, in the order of the parent's key.
	positions []int
}

func checksForeignKeys(ctx *sql.Context) bool {
	value, err := ctx.GetSessionVariable(ctx, "foreign_key_checks")
	return err != nil || value != int8(0)
}

// everything has the permanent objects, whether or not the role sees them or a temporary one hides them.
func (s *Statement) everything() *catalog.Snapshot { return s.access.Catalog().For(0).Showing(nil) }

// referencesFrom returns a table's foreign keys.
func (s *Statement) referencesFrom(child *table) (references []*reference) {
	for _, declared := range child.declared().ForeignKeys {
		var parent *table
		if strings.EqualFold(declared.Parent, child.object.Name) {
			parent = child
		} else if object := lookupIn(s.everything(), child.database.id, catalog.KindTable, declared.Parent); object != nil {
			parent = s.newTable(child.database, object)
		}
		if child.positionsOf(declared.Columns) != nil {
			references = append(references, s.resolve(declared, child, parent))
		}
	}
	return references
}

// referencesTo returns the foreign keys whose other end is a table.
func (s *Statement) referencesTo(parent *table) (references []*reference) {
	for _, object := range s.everything().Children(parent.database.id, catalog.KindTable) {
		if object.Kind != catalog.KindTable {
			continue
		}
		for _, declared := range object.Table.MySQL.ForeignKeys {
			if !strings.EqualFold(declared.Parent, parent.object.Name) {
				continue
			}
			if r := s.resolve(declared, s.newTable(parent.database, object), parent); r.broken == nil {
				references = append(references, r)
			}
		}
	}
	return references
}

// resolve finds the key that a foreign key refers to. The parent is nil if there is no such table.
func (s *Statement) resolve(declared catalog.MySQLForeignKey, child, parent *table) *reference {
	r := &reference{MySQLForeignKey: declared, child: child, positions: child.positionsOf(declared.Columns)}
	if parent == nil || parent.object.Session != 0 || r.positions == nil {
		r.broken = sql.ErrTableNotFound.New(declared.Parent)
		return r
	}
	// A foreign key tells its owner which values the parent has, and holds up their removal.
	if !parent.is(child) && !access.OfRole(s.access.Catalog(), child.object.Owner).Holds(access.References, parent.object) {
		r.broken = sqlerr.New(sqlerr.Denied, "insufficient privileges: foreign key %s needs REFERENCES on table %s", r.Name, declared.Parent)
		return r
	}
	nth := func(position int) int {
		return slices.IndexFunc(declared.ParentColumns, func(name string) bool { return strings.EqualFold(name, parent.columns[position].Name) })
	}
	i := slices.IndexFunc(parent.keys, func(k *key) bool {
		return len(k.positions) == len(r.positions) && !slices.ContainsFunc(k.positions, func(position int) bool { return nth(position) < 0 })
	})
	if i < 0 {
		r.broken = sqlerr.New(sqlerr.Invalid, "foreign key %s needs a primary or unique key on (%s) of table %s", r.Name, strings.Join(r.ParentColumns, ", "), r.Parent)
		return r
	}
	var ordered []int
	for _, position := range parent.keys[i].positions {
		own := r.positions[nth(position)]
		if a, b := child.columns[own], parent.columns[position]; a.Type.Kind != b.Type.Kind || a.Type.Scale != b.Type.Scale {
			r.broken = sql.ErrForeignKeyColumnTypeMismatch.New(shownName(a.Name), shownName(b.Name))
			return r
		}
		ordered = append(ordered, own)
	}
	r.positions, r.parent = ordered, &holders{key: parent.keys[i], access: s.access, rows: map[string][]vector.Value{}}
	return r
}

// isSet reports whether there is a row, and it refers to another.
func (r *reference) isSet(row []vector.Value) bool {
	return row != nil && !slices.ContainsFunc(r.positions, func(position int) bool { return row[position].Null })
}

// asParent returns a row of the parent that has only the key that a child's row refers to.
func (r *reference) asParent(row []vector.Value) []vector.Value {
	key := r.parent.key
	like := make([]vector.Value, len(key.table.columns))
	for i, position := range key.positions {
		like[position] = row[r.positions[i]]
		like[position].Type = key.table.columns[position].Type
	}
	return like
}

func (r *reference) project(row []vector.Value) (values []vector.Value) {
	for _, position := range r.positions {
		values = append(values, row[position])
	}
	return values
}

func (r *reference) spell(row []vector.Value) string {
	var parts []string
	for _, value := range r.project(row) {
		parts = append(parts, expr.Display(value, time.UTC))
	}
	return "[" + strings.Join(parts, ",") + "]"
}

// check fails unless the parent has the row that a child's row refers to.
func (r *reference) check(row []vector.Value) error {
	if r.broken != nil {
		return sqlerr.Explain(r.broken, "foreign key "+r.Name)
	}
	like := r.asParent(row)
	value := r.parent.valueOf(like)
	if r.parent.key.table.is(r.child) && r.parent.valueOf(row) == value {
		return nil
	}
	if holder, err := r.parent.holder(like, value); holder != nil || err != nil {
		return err
	}
	return sql.ErrForeignKeyChildViolation.New(r.Name, r.child.Name(), r.Parent, r.spell(row))
}

// checkParents checks the foreign keys that an edit sets.
func (e *edits) checkParents(ctx *sql.Context, before, after []vector.Value) error {
	if len(e.table.declared().ForeignKeys) == 0 || !checksForeignKeys(ctx) {
		return nil
	}
	if e.parents == nil {
		e.parents = e.statement.referencesFrom(e.table)
	}
	for _, r := range e.parents {
		if !r.isSet(after) || before != nil && identity(r.project(before)) == identity(r.project(after)) {
			continue
		}
		if r.broken == nil {
			r.parent = e.statement.edited(r.parent)
		}
		if err := r.check(after); err != nil {
			return err
		}
	}
	return nil
}

// edited returns the holders of the same key that know the statement's edits, if it has made any.
func (s *Statement) edited(stored *holders) *holders {
	for _, e := range s.edits {
		for _, h := range e.keys {
			if e.table.is(stored.key.table) && h.key.id == stored.key.id {
				return h
			}
		}
	}
	return stored
}

// The executor is shown a table's constraints. It enforces the checks, and sees foreign keys only to describe them.
var (
	_ sql.CheckTable      = (*table)(nil)
	_ sql.ForeignKeyTable = (*table)(nil)
)

func (t *table) declared() catalog.MySQLTable {
	if t.object.Kind != catalog.KindTable {
		return catalog.MySQLTable{}
	}
	return t.object.Table.MySQL
}

func (t *table) GetChecks(*sql.Context) (checks []sql.CheckDefinition, _ error) {
	for _, check := range t.declared().Checks {
		checks = append(checks, sql.CheckDefinition{Name: check.Name, CheckExpression: check.Expression, Enforced: check.Enforced})
	}
	return checks, nil
}

func (t *table) GetDeclaredForeignKeys(*sql.Context) (keys []sql.ForeignKeyConstraint, _ error) {
	if !t.described {
		return nil, nil
	}
	for _, declared := range t.declared().ForeignKeys {
		key := sql.ForeignKeyConstraint{
			Name: declared.Name, Database: t.database.Name(), Table: t.Name(), IsResolved: true,
			ParentDatabase: t.database.Name(), ParentTable: declared.Parent, ParentColumns: declared.ParentColumns,
			OnDelete: sql.ForeignKeyReferentialAction(declared.OnDelete), OnUpdate: sql.ForeignKeyReferentialAction(declared.OnUpdate),
		}
		for _, position := range t.positionsOf(declared.Columns) {
			key.Columns = append(key.Columns, t.schema[position].Name)
		}
		if key.Columns != nil {
			keys = append(keys, key)
		}
	}
	return keys, nil
}

func (*table) GetReferencedForeignKeys(*sql.Context) ([]sql.ForeignKeyConstraint, error) {
	return nil, nil
}
func (*table) GetForeignKeyEditor(*sql.Context) sql.ForeignKeyEditor      { return nil }
func (*table) CreateIndexForForeignKey(*sql.Context, sql.IndexDef) error  { return errFormOfDDL }
func (*table) AddForeignKey(*sql.Context, sql.ForeignKeyConstraint) error { return errFormOfDDL }
func (*table) DropForeignKey(*sql.Context, string, string, string) error  { return errFormOfDDL }
func (*table) UpdateForeignKey(*sql.Context, string, sql.ForeignKeyConstraint) error {
	return errFormOfDDL
}

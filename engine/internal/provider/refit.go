package provider

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/statement"
	"github.com/dyntab/dyntab/internal/vector"
)

// commit saves the draft, provided that the rows and the other tables' foreign keys fit it.
func (a *alteration) commit() error {
	related, err := a.followReferences()
	if err != nil {
		return err
	}
	fit, err := a.newRefit()
	if err != nil || reflect.DeepEqual(a.object, a.old.object) && a.nextIdentity == 0 {
		return err
	}
	change := statement.Alteration{Old: a.old.object, New: a.object, Related: related, Inspected: fit.inspects}
	if fit.rewrites {
		change.Rows = fit.run
	} else if fit.inspects {
		if err := fit.run(func(*vector.Batch) error { return nil }); err != nil {
			return err
		}
	}
	if fit.identity >= 0 && a.nextIdentity > 0 {
		if err := fit.table.passIdentity(a.ctx, a.nextIdentity-1); err != nil {
			return err
		}
	}
	return a.statement.access.Alter(change)
}

// followReferences gives the foreign keys that refer to the table its new names, and returns the other tables that this changes.
func (a *alteration) followReferences() (related []*catalog.Object, _ error) {
	for _, r := range a.statement.referencesTo(a.old) {
		child := a.object
		if !r.child.is(a.old) {
			i := slices.IndexFunc(related, func(object *catalog.Object) bool { return object.ID == r.child.object.ID })
			if i < 0 {
				i, related = len(related), append(related, r.child.object.Clone())
				related[i].Table.MySQL.ForeignKeys = slices.Clone(r.child.declared().ForeignKeys)
			}
			child = related[i]
		}
		k := slices.IndexFunc(child.Table.MySQL.ForeignKeys, func(key catalog.MySQLForeignKey) bool { return key.Name == r.Name })
		if k < 0 || !strings.EqualFold(child.Table.MySQL.ForeignKeys[k].Parent, r.Parent) {
			continue
		}
		key := &child.Table.MySQL.ForeignKeys[k]
		key.Parent, key.ParentColumns = strings.ToLower(a.object.Name), slices.Clone(key.ParentColumns)
		for j, name := range key.ParentColumns {
			if was := a.old.schema.IndexOfColName(name); was >= 0 {
				if now := a.IndexOfID(a.old.columns[was].ID); now < 0 {
					return nil, sql.ErrForeignKeyDropColumn.New(name, key.Name)
				} else if !strings.EqualFold(a.Columns[now].Name, name) {
					key.ParentColumns[j] = a.Columns[now].MySQL.Name
				}
			}
		}
		resolved := a.statement.resolve(*key, a.statement.newTable(a.database, child), a.statement.newTable(a.database, a.object))
		if resolved.broken != nil && checksForeignKeys(a.ctx) {
			return nil, resolved.broken
		}
	}
	return slices.DeleteFunc(related, func(object *catalog.Object) bool {
		return reflect.DeepEqual(object, a.statement.access.Catalog().Get(object.ID))
	}), nil
}

// refit takes the rows of a table to its new definition, and checks what is new in that.
type refit struct {
	*alteration
	table *table
	// origins has the old position of each column, or -1.
	origins []int
	retyped []bool
	// identity is the position of the AUTO_INCREMENT column, or -1.
	identity   int
	keys       []*holders
	checks     sql.CheckConstraints
	references []*reference
	// inspects says that the rows must be read, and rewrites that they must be stored anew.
	inspects, rewrites bool
}

func (a *alteration) newRefit() (f *refit, err error) {
	f = &refit{alteration: a, table: a.statement.newTable(a.database, a.object), identity: slices.IndexFunc(a.Columns, catalog.Column.IsIdentity)}
	for i, column := range a.Columns {
		f.compare(i, column)
	}
	if f.checks, err = a.bindChecks(f.table); err != nil {
		return nil, err
	}
	if !f.inspects && !slices.ContainsFunc(a.MySQL.Checks, func(check catalog.MySQLCheck) bool { return !slices.Contains(a.old.declared().Checks, check) }) {
		f.checks = nil
	}
	for _, r := range a.statement.referencesFrom(f.table) {
		known := slices.ContainsFunc(a.old.declared().ForeignKeys, func(key catalog.MySQLForeignKey) bool { return reflect.DeepEqual(key, r.MySQLForeignKey) })
		if !known || f.touches(r.positions) {
			f.references = append(f.references, r)
		}
	}
	if err := a.checkReferences(f.references); err != nil {
		return nil, err
	}
	if !checksForeignKeys(a.ctx) {
		f.references = nil
	}
	for _, k := range f.table.keys {
		f.watch(k)
	}
	for _, r := range f.references {
		if parent := r.parent.key.table; parent != f.table && err == nil {
			err = a.statement.access.Lock(parent.object)
		}
	}
	f.inspects = f.inspects || len(f.keys)+len(f.checks)+len(f.references) > 0
	return f, err
}

// compare notes how a column differs from what it was.
func (f *refit) compare(i int, column catalog.Column) {
	origin := f.old.object.Table.IndexOfID(column.ID)
	retyped := origin >= 0 && spellType(f.old.schema[origin].Type) != spellType(f.table.schema[i].Type)
	f.origins, f.retyped = append(f.origins, origin), append(f.retyped, retyped)
	if origin < 0 {
		// Storage can give the rows that are there a constant, or NULL.
		written := column.MySQL.Default != "" && !strings.EqualFold(column.MySQL.Default, "NULL")
		constant := strings.HasPrefix(column.Default, "'") || !written && !column.NotNull && !column.IsIdentity()
		rows, _ := f.statement.access.Size(f.old.object)
		f.rewrites = f.rewrites || !constant && rows > 0
		return
	}
	was, now := f.old.columns[origin], f.table.schema[i].Type
	keepsValues := column.Type.Kind == vector.Number || column.Type.Kind == vector.Varchar && types.IsText(now)
	f.rewrites = f.rewrites || was.Type.Kind != column.Type.Kind || was.Type.Scale != column.Type.Scale || retyped && !keepsValues
	f.inspects = f.inspects || retyped || column.IsIdentity() && !was.IsIdentity()
}

func (f *refit) touches(positions []int) bool {
	return slices.ContainsFunc(positions, func(position int) bool { return f.retyped[position] })
}

// watch has a key checked if it is new or changed, or if a new foreign key of the table itself needs its values.
func (f *refit) watch(k *key) {
	seen := &holders{key: k, rows: map[string][]vector.Value{}, complete: true}
	needed := f.touches(k.positions) || !slices.ContainsFunc(f.old.keys, func(was *key) bool {
		return slices.EqualFunc(was.positions, k.positions, func(old, now int) bool { return f.origins[now] == old })
	})
	for _, r := range f.references {
		if r.parent.key == k {
			r.parent, needed = seen, true
		}
	}
	if needed {
		f.keys = append(f.keys, seen)
	}
}

// run checks every row, and passes it on in its new shape.
func (f *refit) run(emit func(*vector.Batch) error) error {
	var shape []vector.Type
	for _, column := range f.Columns {
		shape = append(shape, column.Type)
	}
	// A row may refer to a later one, so one row for each value waits until the end.
	referring := make([]map[string][]vector.Value, len(f.references))
	for i := range referring {
		referring[i] = map[string][]vector.Value{}
	}
	var highest uint64
	err := f.statement.access.Scan(f.old.object, nil, func(batch *vector.Batch) error {
		fitted := vector.NewBatch(shape)
		for i := range batch.Len() {
			row, err := f.fit(batch.Row(i))
			if err != nil {
				return err
			}
			for k, r := range f.references {
				if r.isSet(row) {
					referring[k][identity(r.project(row))] = row
				}
			}
			if f.identity >= 0 && row[f.identity].Int.Sign() > 0 {
				highest = max(highest, row[f.identity].Int.Low)
			}
			fitted.AppendRow(1, row...)
		}
		return emit(fitted)
	})
	for k, r := range f.references {
		for _, row := range referring[k] {
			if err == nil {
				err = r.check(row)
			}
		}
	}
	if err == nil && highest > 0 {
		err = f.table.passIdentity(f.ctx, highest)
	}
	return err
}

func (f *refit) fit(old []vector.Value) (row []vector.Value, err error) {
	row = make([]vector.Value, len(f.Columns))
	for i, origin := range f.origins {
		switch {
		case origin < 0:
			row[i], err = f.initial(i)
		case f.retyped[i] || old[origin].Type != f.Columns[i].Type:
			row[i], err = f.table.convert(f.ctx, old[origin], f.old.schema[origin].Type, i)
		default:
			row[i] = old[origin]
		}
		if err != nil {
			return nil, sqlerr.Explain(err, "column "+f.table.schema[i].Name)
		}
	}
	for _, key := range f.keys {
		if err := key.check(f.ctx, nil, row); err != nil {
			return nil, err
		}
		key.move(nil, row)
	}
	return row, f.checkRow(row)
}

func (f *refit) checkRow(values []vector.Value) error {
	if len(f.checks) == 0 {
		return nil
	}
	row, err := f.table.toRow(f.ctx, values)
	if err != nil {
		return err
	}
	for _, check := range f.checks {
		if holds, err := sql.EvaluateCondition(f.ctx, check.Expr, row); check.Enforced && (err != nil || sql.IsFalse(holds)) {
			return cmp.Or(err, error(sql.ErrCheckConstraintViolated.New(check.Name)))
		}
	}
	return nil
}

// initial returns the value of a new column in a row that is there already.
func (f *refit) initial(i int) (vector.Value, error) {
	column, t := f.Columns[i], f.table.schema[i].Type
	switch {
	case column.Default != "" || column.IsIdentity():
		value, err := f.statement.access.Default(f.object, column)
		if err != nil || !column.IsIdentity() {
			return value, err
		}
		return f.table.convert(f.ctx, value, types.Int64, i)
	case column.MySQL.Default != "" && !strings.EqualFold(column.MySQL.Default, "NULL"):
		return vector.Value{}, unsupported("adding a column whose default is an expression to a table with rows")
	case column.NotNull && types.IsEnum(t):
		return fromMySQL(f.ctx, uint16(1), t, column.Type)
	case column.NotNull && types.IsJSON(t):
		return fromMySQL(f.ctx, types.JSONDocument{}, t, column.Type)
	case column.NotNull:
		return fromMySQL(f.ctx, t.Zero(), t, column.Type)
	default:
		return vector.NullValue(column.Type), nil
	}
}

// convert makes a value of some type one of the column at a position, as an assignment would in strict mode.
func (t *table) convert(ctx *sql.Context, v vector.Value, from sql.Type, position int) (vector.Value, error) {
	to := t.schema[position].Type
	given, err := toMySQL(ctx, v, from)
	if err != nil || v.Null {
		return vector.NullValue(t.columns[position].Type), err
	}
	// The executor holds an ENUM or SET as a number, which is what a numeric column gets.
	if v.Type.Kind == vector.Varchar && !types.IsNumber(to) {
		given = v.Str
	}
	var converted any
	var inRange sql.ConvertInRange
	if rounding, is := to.(sql.RoundingNumberType); is {
		converted, inRange, err = rounding.ConvertRound(ctx, given)
	} else {
		converted, inRange, err = to.Convert(ctx, given)
	}
	if err != nil || inRange != sql.InRange {
		return v, sqlerr.New(sqlerr.Data, "the value %.100v does not fit the type %s", fmt.Sprint(given), to)
	}
	return fromMySQL(ctx, converted, to, t.columns[position].Type)
}

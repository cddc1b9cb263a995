package statement

import (
	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/syntax"
	"github.com/dyntab/dyntab/internal/vector"
	"github.com/dyntab/dyntab/planner"
	"github.com/dyntab/dyntab/planner/bind"
)

// maxColumns is the most columns of a table or view.
const maxColumns = 10_000

// shapeOfQuery returns the columns that hold a query's rows. Declared columns,
// if there are any, give their names and whatever else they say.
func (x *execution) shapeOfQuery(object *catalog.Object, declared []syntax.ColumnDef, query *planner.Query) (*catalog.Table, error) {
	if len(declared) > 0 && len(declared) != len(query.Columns) {
		return nil, sqlerr.At(declared[0].Pos(), sqlerr.Invalid, "%s %s declares %d columns, but its query has %d",
			object.Kind, object.Name, len(declared), len(query.Columns))
	}
	table := &catalog.Table{}
	for i, output := range query.Columns {
		definition := syntax.ColumnDef{Ident: syntax.Ident{Name: output.Name}}
		if len(declared) > 0 {
			definition = declared[i]
		}
		if err := x.addColumn(object, table, definition, storedType(output.Type)); err != nil {
			return nil, err
		}
	}
	return table, nil
}

// storedType returns the type of a column that holds an expression's values. A bare NULL is kept as text.
func storedType(t vector.Type) vector.Type {
	if t.Kind == vector.Null {
		return vector.VarcharType
	}
	return t
}

// addColumn adds a column to the table of object. It has the implied type unless it declares one.
func (x *execution) addColumn(object *catalog.Object, table *catalog.Table, definition syntax.ColumnDef, implied vector.Type) error {
	column := catalog.Column{Name: definition.Name, Type: implied, NotNull: definition.NotNull, Comment: definition.Comment}
	var err error
	switch {
	case table.Index(column.Name) >= 0:
		return sqlerr.At(definition.Pos(), sqlerr.Exists, "duplicate column name %s in %s %s", column.Name, object.Kind, object.Name)
	case len(table.Columns) == maxColumns:
		return sqlerr.At(definition.Pos(), sqlerr.Limit, "%s %s is past the limit of %d columns", object.Kind, object.Name, maxColumns)
	case definition.Type != nil:
		column.Type, err = parseType(definition.Type)
	case implied.Kind == vector.Null:
		return sqlerr.At(definition.Pos(), sqlerr.Invalid, "column %s needs a type", column.Name)
	}
	if err == nil && definition.Identity != nil {
		err = x.setIdentity(&column, definition.Identity)
	}
	if err == nil && definition.Default != nil {
		err = x.setDefault(object, &column, definition.Default)
	}
	if err != nil {
		return sqlerr.Locate(err, definition.Pos())
	}
	column.MySQL = x.request.MySQL.Columns[column.Name]
	table.AddColumn(column)
	return nil
}

func parseType(name *syntax.TypeName) (vector.Type, error) {
	t, err := expr.ParseType(name.Name, name.Args)
	return t, sqlerr.Locate(err, name.Pos())
}

func (x *execution) setIdentity(column *catalog.Column, identity *syntax.Identity) error {
	switch {
	case column.Type.Kind != vector.Number && column.Type.Kind != vector.Float:
		return sqlerr.New(sqlerr.Invalid, "AUTOINCREMENT column %s must be numeric, not %s", column.Name, column.Type)
	case identity.Increment == 0:
		return sqlerr.New(sqlerr.Invalid, "the increment of column %s cannot be 0", column.Name)
	}
	column.Identity = catalog.Sequence{Counter: x.instance.catalog.NewID(), Start: identity.Start, Increment: identity.Increment}
	return nil
}

func (x *execution) setDefault(object *catalog.Object, column *catalog.Column, value *syntax.Fragment) (err error) {
	if column.IsIdentity() {
		return sqlerr.New(sqlerr.Invalid, "column %s cannot have both a default and AUTOINCREMENT", column.Name)
	}
	column.Default, column.MySQL.Default = value.Text, ""
	column.Context, err = x.chooseContext(object, func(stored catalog.Context) error {
		bound, err := x.resolver().bindDefault(value.Expr, *column, x.catalog.ContextOf(object, stored))
		if err != nil || expr.ClassOf(bound) != expr.Immutable {
			return err
		}
		// A constant that does not fit the column would fail every insert that needs it.
		_, err = expr.Evaluate(bound, x.env)
		return err
	})
	return err
}

// bindColumns returns columns as the planner knows them.
func bindColumns(columns []catalog.Column) []bind.Column {
	bound := make([]bind.Column, len(columns))
	for i, column := range columns {
		bound[i] = bind.Column{ID: uint32(column.ID), Name: column.Name, Type: column.Type}
	}
	return bound
}

// layout returns columns as an expression over a batch of them knows them.
func layout(columns []catalog.Column) []expr.Column {
	laid := make([]expr.Column, len(columns))
	for i, column := range columns {
		laid[i] = expr.Column{ID: expr.ColumnID(column.ID), Name: column.Name, Type: column.Type}
	}
	return laid
}

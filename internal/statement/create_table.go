package statement

import (
	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/syntax"
	"github.com/dyntab/dyntab/internal/vector"
	"github.com/dyntab/dyntab/planner"
)

func (x *execution) createTable(statement *syntax.CreateTable) (*Result, error) {
	return x.create(catalog.KindTable, &statement.Creation, func(c creation) error {
		if c.altered != nil {
			return x.alterTableTo(c.altered, c.object, statement)
		}
		fill, err := x.shapeTable(c.object, statement)
		if err != nil {
			return err
		}
		if err := x.completeTable(c.object, statement); err != nil {
			return err
		}
		for _, name := range []syntax.Name{statement.Like, statement.Clone} {
			if !name.IsZero() {
				c.original, _ = x.resolve(catalog.KindTable, name) // shapeTable has found it.
			}
		}
		if err := x.define(c.object, nil); err != nil {
			return err
		}
		if fill != nil {
			if err := fill(x.writer(c.object)); err != nil {
				return err
			}
		}
		return x.commitEdit(c.apply)
	})
}

// filler writes the first rows of a new table.
type filler func(*tableWriter) error

// shapeTable gives a new table its columns. The filler is nil if it starts empty.
func (x *execution) shapeTable(object *catalog.Object, statement *syntax.CreateTable) (filler, error) {
	switch {
	case statement.Query != nil:
		return x.shapeAsQuery(object, statement)
	case statement.Template != nil:
		return nil, x.shapeByTemplate(object, statement.Template)
	case !statement.Like.IsZero():
		return nil, x.shapeLike(object, statement.Like)
	case !statement.Clone.IsZero():
		source, err := x.resolve(catalog.KindTable, statement.Clone)
		if err != nil {
			return nil, err
		}
		if source.Table == nil {
			return nil, wrongKind(source, catalog.KindTable, statement.Clone)
		}
		if err := x.rewindFor(source, statement.At); err != nil {
			return nil, err
		}
		return x.copyRows(source), x.copyDefinition(source, object)
	}
	object.Table = &catalog.Table{}
	for _, column := range statement.Columns {
		if err := x.addColumn(object, object.Table, column, vector.NullType); err != nil {
			return nil, err
		}
	}
	if len(statement.Columns) == 0 {
		return nil, sqlerr.At(statement.Name.Pos(), sqlerr.Invalid, "table %s needs at least one column", object.Name)
	}
	return nil, nil
}

func (x *execution) shapeAsQuery(object *catalog.Object, statement *syntax.CreateTable) (filler, error) {
	query, err := planner.Plan(statement.Query, x.planning())
	if err != nil {
		return nil, err
	}
	if object.Table, err = x.shapeOfQuery(object, statement.Columns, query); err != nil {
		return nil, err
	}
	query, err = planner.PlanAs(statement.Query, bindColumns(object.Table.Columns), x.planning())
	return func(w *tableWriter) error { return x.run(query, w.insert) }, err
}

// shapeLike copies columns, defaults and keys. An AUTOINCREMENT column starts again.
func (x *execution) shapeLike(object *catalog.Object, name syntax.Name) error {
	source, err := x.resolve(catalog.KindTable, name)
	if err != nil {
		return err
	}
	if source.Stream != nil {
		return wrongKind(source, catalog.KindTable, name)
	}
	copied := source.Clone()
	if source.Parent != object.Parent {
		x.fixContexts(copied)
	}
	object.Table = copied.Table
	if source.View != nil {
		object.Table = &catalog.Table{Columns: copied.View.Columns, LastColumnID: catalog.ColumnID(len(copied.View.Columns))}
	}
	for i, column := range object.Table.Columns {
		if column.IsIdentity() {
			object.Table.Columns[i].Identity.Counter = x.instance.catalog.NewID()
		}
	}
	return nil
}

// completeTable applies the keys and options of CREATE TABLE.
func (x *execution) completeTable(object *catalog.Object, statement *syntax.CreateTable) error {
	// A foreign key may refer to the table's own primary key, wherever that is written.
	for _, foreign := range []bool{false, true} {
		for _, key := range statement.Constraints {
			if (key.Kind == syntax.ForeignKey) != foreign {
				continue
			}
			if err := x.addConstraint(object, key); err != nil {
				return err
			}
		}
	}
	if declared := x.request.MySQL.Table; declared != nil {
		object.Table.MySQL = *declared
	}
	if len(statement.ClusterBy) > 0 {
		if err := x.setClusterBy(object.Table, statement.ClusterBy); err != nil {
			return err
		}
	}
	if err := x.chooseStorageKey(object.Table); err != nil {
		return err
	}
	return x.setOptions(object, statement.Options)
}

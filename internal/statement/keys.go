package statement

import (
	"fmt"
	"slices"

	"github.com/dyntab/dyntab/internal/access"
	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/syntax"
	"github.com/dyntab/dyntab/planner"
)

// addConstraint records a key.
func (x *execution) addConstraint(object *catalog.Object, written syntax.Constraint) error {
	table := object.Table
	columns, err := columnIDs(object, written.Columns)
	if err != nil {
		return err
	}
	key := catalog.Constraint{Kind: catalog.ConstraintKind(written.Kind), Name: written.Name, Columns: columns, Rely: written.Rely}
	if key.Name == "" {
		key.Name = systemConstraintName(object)
	}
	switch {
	case constraintNamed(table, key.Name) >= 0:
		return sqlerr.At(written.Pos(), sqlerr.Exists, "constraint %s already exists in table %s", key.Name, object.Name)
	case key.Kind == catalog.PrimaryKey && table.PrimaryKey() != nil:
		return sqlerr.At(written.Pos(), sqlerr.Exists, "table %s already has a primary key", object.Name)
	case key.Kind == catalog.ForeignKey:
		if err := x.setReference(object, &key, written); err != nil {
			return err
		}
	}
	table.Constraints = append(table.Constraints, key)
	return nil
}

func systemConstraintName(object *catalog.Object) string {
	for n := 1; ; n++ {
		if name := fmt.Sprintf("%s%d_%d", catalog.SystemConstraintPrefix, object.ID, n); constraintNamed(object.Table, name) < 0 {
			return name
		}
	}
}

// setReference fills in the other end of a foreign key of object, which may be object itself.
func (x *execution) setReference(object *catalog.Object, key *catalog.Constraint, written syntax.Constraint) error {
	parent, name, err := x.place(catalog.KindTable, written.References)
	if err != nil {
		return err
	}
	referenced := object
	if parent != object.Parent || name != object.Name {
		if referenced, err = x.find(catalog.KindTable, written.References); err != nil {
			return err
		}
		if err := x.rights.Require(access.References, referenced); err != nil {
			return sqlerr.Locate(err, written.References.Pos())
		}
	}
	key.References, key.ReferencedColumns = referenced.ID, referenced.Table.PrimaryKey()
	if len(written.ReferencedColumns) > 0 {
		if key.ReferencedColumns, err = columnIDs(referenced, written.ReferencedColumns); err != nil {
			return err
		}
	}
	if len(key.ReferencedColumns) != len(key.Columns) {
		return sqlerr.At(written.Pos(), sqlerr.Invalid, "the foreign key has %d columns, but the key of table %s that it refers to has %d",
			len(key.Columns), referenced.Name, len(key.ReferencedColumns))
	}
	return nil
}

// columnIDs finds the named columns, each of which may be named once.
func columnIDs(object *catalog.Object, names []syntax.Ident) ([]catalog.ColumnID, error) {
	var ids []catalog.ColumnID
	for _, name := range names {
		i, err := findColumn(object, name)
		if err != nil {
			return nil, err
		}
		id := object.Table.Columns[i].ID
		if slices.Contains(ids, id) {
			return nil, sqlerr.At(name.Pos(), sqlerr.Invalid, "duplicate column name %s", name.Name)
		}
		ids = append(ids, id)
	}
	return ids, nil
}

func constraintNamed(table *catalog.Table, name string) int {
	return slices.IndexFunc(table.Constraints, func(key catalog.Constraint) bool { return key.Name == name })
}

// findConstraint returns the position of a key that is given by its name, or by its kind and columns.
func findConstraint(object *catalog.Object, written syntax.Constraint) (int, error) {
	columns, err := columnIDs(object, written.Columns)
	if err != nil {
		return 0, err
	}
	i := slices.IndexFunc(object.Table.Constraints, func(key catalog.Constraint) bool {
		if written.Name != "" {
			return key.Name == written.Name
		}
		return key.Kind == catalog.ConstraintKind(written.Kind) && (columns == nil || slices.Equal(key.Columns, columns))
	})
	if i < 0 {
		return 0, sqlerr.At(written.Pos(), sqlerr.NotFound, "constraint %s does not exist in table %s",
			either(written.Name != "", written.Name, string(written.Kind)), object.Name)
	}
	return i, nil
}

// setClusterBy records a clustering key, once its expressions prove valid.
func (x *execution) setClusterBy(table *catalog.Table, keys []syntax.Fragment) error {
	table.ClusterBy = nil
	for _, key := range keys {
		if _, err := planner.BindExpression(key.Expr, layout(table.Columns), x.planningIn(x.session.Context())); err != nil {
			return err
		}
		table.ClusterBy = append(table.ClusterBy, key.Text)
	}
	return nil
}

// clusteringColumns binds each expression of a table's clustering key.
func (x *execution) clusteringColumns(table *catalog.Table) ([]expr.Expr, error) {
	var keys []expr.Expr
	for _, text := range table.ClusterBy {
		parsed, err := syntax.ParseExpr(text)
		if err != nil {
			return nil, err
		}
		key, err := planner.BindExpression(parsed, layout(table.Columns), x.planning())
		if err != nil {
			return nil, err
		}
		keys = append(keys, key)
	}
	return keys, nil
}

// chooseStorageKey orders a table's rows by the plain columns that its
// clustering key starts with, or else by its primary key.
func (x *execution) chooseStorageKey(table *catalog.Table) error {
	keys, err := x.clusteringColumns(table)
	table.Key = nil
	for _, key := range keys {
		column, plain := key.(expr.Column)
		if !plain || slices.Contains(table.Key, catalog.ColumnID(column.ID)) {
			break
		}
		table.Key = append(table.Key, catalog.ColumnID(column.ID))
	}
	if table.Key == nil {
		table.Key = table.PrimaryKey()
	}
	return err
}

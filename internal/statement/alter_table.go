package statement

import (
	"slices"

	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/syntax"
	"github.com/dyntab/dyntab/internal/vector"
)

// applyTableAction changes the keys or columns of a definition. Its rows follow when it is committed.
func (x *execution) applyTableAction(object *catalog.Object, action syntax.Action) error {
	table := object.Table
	switch action := action.(type) {
	case *syntax.SetClusterBy:
		return x.setClusterBy(table, action.Keys)
	case *syntax.AddConstraint:
		return x.addConstraint(object, action.Constraint)
	case *syntax.DropConstraint:
		i, err := findConstraint(object, action.Constraint)
		if err == nil {
			table.Constraints = slices.Delete(table.Constraints, i, i+1)
		}
		return err
	case *syntax.AlterConstraint:
		i, err := findConstraint(object, action.Constraint)
		if err == nil {
			table.Constraints[i].Rely = action.Rely
		}
		return err
	case *syntax.RenameConstraint:
		return renameConstraint(object, action)
	}
	if object.Dynamic != nil {
		return sqlerr.New(sqlerr.Invalid, "the columns of dynamic table %s come from its query; use CREATE OR ALTER to change them", object.Name)
	}
	switch action := action.(type) {
	case *syntax.AddColumn:
		if action.IfNotExists && table.Index(action.Column.Name) >= 0 {
			return nil
		}
		return x.addColumn(object, table, action.Column, vector.NullType)
	case *syntax.DropColumn:
		if action.IfExists && table.Index(action.Column.Name) < 0 {
			return nil
		}
		return x.dropColumn(object, action.Column)
	case *syntax.RenameColumn:
		return x.renameColumn(object, action)
	case *syntax.AlterColumn:
		return x.alterColumn(object, action)
	default:
		return cannotAlter(object)
	}
}

func renameConstraint(object *catalog.Object, action *syntax.RenameConstraint) error {
	i, err := findConstraint(object, syntax.Constraint{Place: action.From.Place, Name: action.From.Name})
	if err != nil {
		return err
	}
	if constraintNamed(object.Table, action.To.Name) >= 0 {
		return sqlerr.New(sqlerr.Exists, "constraint %s already exists in table %s", action.To.Name, object.Name)
	}
	object.Table.Constraints[i].Name = action.To.Name
	return nil
}

func (x *execution) dropColumn(object *catalog.Object, name syntax.Ident) error {
	table := object.Table
	i, err := findColumn(object, name)
	if err != nil {
		return err
	}
	if len(table.Columns) == 1 {
		return sqlerr.New(sqlerr.Invalid, "cannot drop %s, the only column of table %s", name.Name, object.Name)
	}
	id := table.Columns[i].ID
	keys, err := x.clusteringColumns(table)
	if slices.ContainsFunc(expr.Columns(keys...), func(column expr.Column) bool { return column.ID == expr.ColumnID(id) }) {
		return sqlerr.New(sqlerr.Invalid, "cannot drop column %s: it belongs to the clustering key of table %s", name.Name, object.Name)
	}
	for _, key := range table.Constraints {
		if slices.Contains(key.Columns, id) && len(key.Columns) > 1 {
			return sqlerr.New(sqlerr.Invalid, "cannot drop column %s: drop constraint %s first", name.Name, key.Name)
		}
	}
	table.Constraints = slices.DeleteFunc(table.Constraints, func(key catalog.Constraint) bool { return slices.Contains(key.Columns, id) })
	table.Columns = slices.Delete(table.Columns, i, i+1)
	return err
}

func (x *execution) renameColumn(object *catalog.Object, action *syntax.RenameColumn) error {
	table := object.Table
	i, err := findColumn(object, action.From)
	if err != nil {
		return err
	}
	if table.Index(action.To.Name) >= 0 {
		return sqlerr.At(action.To.Pos(), sqlerr.Exists, "column %s already exists in table %s", action.To.Name, object.Name)
	}
	table.Columns[i].Name = action.To.Name
	for k, text := range table.ClusterBy {
		if table.ClusterBy[k], err = withColumnRenamed(text, action.From.Name, action.To.Name); err != nil {
			return err
		}
	}
	return nil
}

// withColumnRenamed returns the text of an expression once a column has a new name.
func withColumnRenamed(text, from, to string) (string, error) {
	parsed, err := syntax.ParseExpr(text)
	if err != nil {
		return "", err
	}
	renamed := false
	syntax.Walk(parsed, func(node syntax.Node) bool {
		if column, is := node.(*syntax.ColumnRef); is && column.Last() == from {
			column.Parts, renamed = []string{to}, true
		}
		return true
	})
	return either(renamed, syntax.Format(parsed), text), nil
}

func (x *execution) alterColumn(object *catalog.Object, action *syntax.AlterColumn) error {
	i, err := findColumn(object, action.Column)
	if err != nil {
		return err
	}
	column := &object.Table.Columns[i]
	switch {
	case action.NotNull != nil:
		column.NotNull = *action.NotNull
	case action.Default != nil:
		return x.setDefault(object, column, action.Default)
	case action.DropDefault:
		column.Default, column.MySQL.Default, column.Context, column.Identity = "", "", catalog.Context{}, catalog.Sequence{}
	default:
		return retype(column, action.Type)
	}
	return nil
}

func retype(column *catalog.Column, name *syntax.TypeName) error {
	to, err := parseType(name)
	if err != nil {
		return err
	}
	if err := checkRetype(*column, to); err != nil {
		return err
	}
	column.Type = to
	return nil
}

// checkRetype allows the changes that leave every value as it is: of a number's precision, and to a greater length.
func checkRetype(column catalog.Column, to vector.Type) error {
	if from := column.Type; to.Kind != from.Kind || to.Scale != from.Scale || to.Length < from.Length {
		return sqlerr.New(sqlerr.Unsupported, "changing column %s from %s to %s is not supported: only a precision can change, or a length grow", column.Name, from, to)
	}
	return nil
}

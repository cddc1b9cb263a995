package bind

import (
	"slices"
	"strings"

	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/syntax"
	"github.com/dyntab/dyntab/planner/plan"
)

// relation is a plan node with the fields by which SQL names its columns. The
// node of a query outputs exactly its fields; that of a FROM clause may have more.
type relation struct {
	node   plan.Node
	fields []field
}

// field is a column as SQL names it.
type field struct {
	table, name string
	column      expr.Column
	// source is the object that a qualifier of several parts must name. It is nil under an alias.
	source *Relation
	// merged says that USING has put another field in its place, so only a qualified name finds it.
	merged bool
	// onUse, unless nil, is called when the query names the field.
	onUse func(place)
	// pseudo, in the first field of a table, has the fields that only their names find.
	pseudo []field
}

// read returns the field's column, and notes that the query names it.
func (f field) read(p place) expr.Column {
	if f.onUse != nil {
		f.onUse(p)
	}
	return f.column
}

func fieldsOf(columns []expr.Column) []field {
	return each(columns, func(c expr.Column) field { return field{name: c.Name, column: c} })
}

func columnsOf(fields []field) []expr.Column {
	return each(fields, func(f field) expr.Column { return f.column })
}

func namesOf(fields []field) []string {
	return each(fields, func(f field) string { return f.name })
}

func valuesOf(columns []expr.Column) []expr.Expr {
	return each(columns, func(c expr.Column) expr.Expr { return c })
}

// relationOf names a node's columns as they name themselves.
func relationOf(node plan.Node) relation {
	return relation{node: node, fields: fieldsOf(node.Columns())}
}

// oneRow is the input of a query with no FROM.
func oneRow() plan.Node { return &plan.Values{Rows: [][]expr.Expr{{}}} }

// as applies an alias. Its column list may name only the first columns.
func (r relation) as(alias syntax.Alias) relation {
	if len(alias.Columns) > len(r.fields) {
		panic(at(alias).invalid("%s has %d columns, but its column list has %d", alias.Name, len(r.fields), len(alias.Columns)))
	}
	if alias.Name == "" && len(alias.Columns) == 0 {
		return r
	}
	r.fields = slices.Clone(r.fields)
	for i := range r.fields {
		f := &r.fields[i]
		f.table, f.source = alias.Name, nil
		if i < len(alias.Columns) {
			f.name = alias.Columns[i].Name
		}
	}
	return r
}

// unmerged returns the fields that * and an unqualified name see.
func unmerged(fields []field) []field {
	return slices.DeleteFunc(slices.Clone(fields), func(f field) bool { return f.merged })
}

// findField returns the position of the one unmerged field with a name, or -1.
func findField(p place, fields []field, name string) int {
	found := -1
	for i, f := range fields {
		if f.name != name || f.merged {
			continue
		}
		if found >= 0 {
			panic(p.invalid("ambiguous column name %s", name))
		}
		found = i
	}
	return found
}

// needField is findField for a field that must exist in the thing described.
func needField(name syntax.Ident, fields []field, in string) int {
	i := findField(at(name), fields, name.Name)
	if i < 0 {
		panic(at(name).fail(sqlerr.NotFound, "column %s does not exist in %s%s", name.Name, in, suggest(name.Name, namesOf(fields))))
	}
	return i
}

// suggest is sqlerr.Suggest with the candidates spelled as they must be typed.
func suggest(name string, candidates []string) string {
	for _, candidate := range candidates {
		if candidate != name && strings.EqualFold(candidate, name) {
			return "; did you mean " + syntax.QuoteName(candidate) + "?"
		}
	}
	return sqlerr.Suggest(name, candidates)
}

package statement

import (
	"time"

	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/statement/metadata"
	"github.com/dyntab/dyntab/internal/syntax"
	"github.com/dyntab/dyntab/internal/vector"
	"github.com/dyntab/dyntab/planner"
)

// variable is a session variable.
type variable struct {
	value   vector.Value
	updated time.Time
}

func (s *Session) variable(name string) (vector.Value, bool) {
	found, set := s.variables[name]
	return found.value, set
}

// getVariable binds GETVARIABLE, which gives a variable as text, or NULL if it is not set.
func (x *execution) getVariable(args []expr.Expr) (expr.Expr, error) {
	const function = "GETVARIABLE"
	if err := expr.CheckArity(function, args, 1, 1); err != nil {
		return nil, err
	}
	name, err := x.constant(function, args[0], vector.VarcharType)
	if value, set := x.session.variable(name.Str); set && !value.Null {
		return sessionText(function, vector.VarcharValue(expr.Display(value, x.env.Location()))), err
	}
	return sessionText(function, vector.NullValue(vector.VarcharType)), err
}

func (x *execution) setVariables(statement *syntax.SetVariables) (*Result, error) {
	query, err := planner.Plan(queryOfValues(statement), x.planning())
	if err != nil {
		return nil, err
	}
	if len(query.Columns) != len(statement.Names) {
		return nil, sqlerr.At(statement.Pos(), sqlerr.Invalid, "SET names %d variables, but has %d values", len(statement.Names), len(query.Columns))
	}
	var values []vector.Value
	err = x.run(query, func(batch *vector.Batch) error {
		if values != nil || batch.Len() > 1 {
			return sqlerr.At(statement.Pos(), sqlerr.Data, "single-row subquery returns more than one row")
		}
		values = batch.Row(0)
		return nil
	})
	if err != nil {
		return nil, err
	}
	for i, name := range statement.Names {
		value := vector.NullValue(query.Columns[i].Type)
		if values != nil {
			value = values[i]
		}
		x.session.variables[name.Name] = variable{value: value, updated: x.env.Now}
	}
	return succeeded(), nil
}

// queryOfValues returns a query whose one row holds the values that SET assigns.
func queryOfValues(statement *syntax.SetVariables) *syntax.Query {
	if subquery, whole := statement.Values[0].(*syntax.Subquery); whole && len(statement.Values) == 1 {
		return subquery.Query
	}
	list := &syntax.Select{Place: statement.Place}
	for _, value := range statement.Values {
		list.Items = append(list.Items, syntax.SelectItem{Expr: value})
	}
	return &syntax.Query{Place: statement.Place, Body: list}
}

func (x *execution) unsetVariables(statement *syntax.UnsetVariables) (*Result, error) {
	for _, name := range statement.Names {
		if _, set := x.session.variables[name.Name]; !set {
			return nil, sqlerr.At(name.Pos(), sqlerr.NotFound, "session variable $%s does not exist%s",
				name.Name, sqlerr.Suggest(name.Name, sortedKeys(x.session.variables)))
		}
	}
	for _, name := range statement.Names {
		delete(x.session.variables, name.Name)
	}
	return succeeded(), nil
}

func (x *execution) variableRecords() []metadata.Record {
	var rows []metadata.Record
	for _, name := range sortedKeys(x.session.variables) {
		set := x.session.variables[name]
		row := metadata.Record{
			"session_id": x.session.id, "created_on": set.updated, "updated_on": set.updated,
			"name": name, "type": metadata.TypeName(set.value.Type), "comment": "",
		}
		if !set.value.Null {
			row["value"] = expr.Display(set.value, x.env.Location())
		}
		rows = append(rows, row)
	}
	return rows
}

// HasVariables reports whether SET has given the session a variable.
func (s *Session) HasVariables() bool { return len(s.variables) > 0 }

package statement

import (
	"slices"
	"strings"

	"github.com/dyntab/dyntab/internal/access"
	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/routine"
	"github.com/dyntab/dyntab/internal/script"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/syntax"
	"github.com/dyntab/dyntab/internal/vector"
)

func (x *execution) call(statement *syntax.CallProcedure) (*Result, error) {
	parts, err := x.nameParts(statement.Name)
	if err != nil {
		return nil, err
	}
	if len(parts) == 1 && strings.HasPrefix(parts[0], "SYSTEM$") {
		value, err := x.scriptValue(&syntax.Call{Name: statement.Name, Args: statement.Args, Named: statement.Named})
		return valueResult(parts[0], value), err
	}
	procedure, values, err := x.callee(statement, parts)
	if err != nil {
		return nil, sqlerr.Locate(err, statement.Name.Pos())
	}
	return x.descend(func() (*Result, error) {
		outcome := script.Outcome{Value: vector.NullValue(vector.NullType)}
		if !procedure.Routine.Strict || !slices.ContainsFunc(values, func(v vector.Value) bool { return v.Null }) {
			err := x.within(procedure, func() (err error) {
				outcome, err = x.runBody(procedure, values)
				return err
			})
			if err != nil {
				return nil, err
			}
		}
		result, err := x.returned(procedure, outcome)
		if err != nil {
			return nil, sqlerr.Explain(err, "the result of procedure "+procedure.Name)
		}
		return result, nil
	})
}

// callee returns the procedure that a CALL means, and a value for each of its parameters.
func (x *execution) callee(statement *syntax.CallProcedure, name []string) (*catalog.Object, []vector.Value, error) {
	overloads, err := routine.Find(x.catalog, x.session.Context(), catalog.KindProcedure, name)
	if err != nil {
		return nil, nil, err
	}
	var written []syntax.NamedArg
	for _, arg := range statement.Args {
		written = append(written, syntax.NamedArg{Value: arg})
	}
	var args []routine.Argument
	for _, arg := range append(written, statement.Named...) {
		value, err := x.scriptValue(arg.Value)
		if err != nil {
			return nil, nil, err
		}
		args = append(args, routine.Argument{Name: arg.Name.Name, Value: expr.Constant(value)})
	}
	match, err := overloads.Choose(args)
	if err != nil {
		return nil, nil, err
	}
	if err := x.rights.Require(access.Usage, match.Object); err != nil {
		return nil, nil, err
	}
	values := make([]vector.Value, len(match.Args))
	for i, parameter := range match.Routine.Parameters {
		arg := match.Args[i]
		if arg == nil {
			arg, err = x.defaultArgument(match.Object, parameter)
		}
		if err == nil {
			values[i], err = expr.Evaluate(arg, x.env)
		}
		if err != nil {
			return nil, nil, sqlerr.Explain(err, "argument "+parameter.Name)
		}
	}
	return match.Object, values, nil
}

func (x *execution) runBody(procedure *catalog.Object, values []vector.Value) (_ script.Outcome, err error) {
	if procedure.Routine.Language != "SQL" {
		return x.runHandler(procedure, values)
	}
	program := script.Program{Name: "procedure " + procedure.Name, Arguments: map[string]vector.Value{}}
	for i, parameter := range procedure.Routine.Parameters {
		program.Arguments[parameter.Name] = values[i]
	}
	if program.Block, err = syntax.ParseBlock(procedure.Routine.Body); err != nil {
		return script.Outcome{}, inOtherText(err, program.Name)
	}
	return script.Run(x.ctx, scriptHost{x.session}, program)
}

// returned gives what a procedure returned the shape that it was declared with.
func (x *execution) returned(procedure *catalog.Object, outcome script.Outcome) (*Result, error) {
	declared := procedure.Routine
	switch {
	case declared.ReturnsTable && outcome.Table != nil:
		return x.returnedTable(declared.Columns, outcome.Table)
	case declared.ReturnsTable && outcome.Value.Null && declared.Columns != nil:
		return x.returnedTable(declared.Columns, nil)
	case declared.ReturnsTable:
		return nil, sqlerr.New(sqlerr.Invalid, "it is declared RETURNS TABLE, but did not RETURN TABLE(...)")
	case outcome.Table != nil:
		return nil, sqlerr.New(sqlerr.Invalid, "it is declared RETURNS %s, but returned a table", declared.Returns.Kind)
	case declared.NotNull && outcome.Value.Null:
		return nil, sqlerr.New(sqlerr.Data, "it is declared NOT NULL, but is NULL")
	}
	value, err := scriptHost{x.session}.Cast(outcome.Value, declared.Returns)
	if err != nil {
		return nil, err
	}
	return valueResult(procedure.Name, value), nil
}

// returnedTable names and casts the columns of a table as declared. Nil stands for no rows.
func (x *execution) returnedTable(columns []catalog.Parameter, table *script.Table) (*Result, error) {
	if columns == nil {
		return tableResult(table), nil
	}
	shaped := &script.Table{}
	for _, column := range columns {
		shaped.Names, shaped.Types = append(shaped.Names, column.Name), append(shaped.Types, column.Type)
	}
	if table == nil {
		return tableResult(shaped), nil
	}
	if len(table.Types) != len(columns) {
		return nil, sqlerr.New(sqlerr.Invalid, "it is declared with %d columns, but has %d", len(columns), len(table.Types))
	}
	for _, batch := range table.Batches {
		cast := &vector.Batch{Columns: make([]*vector.Vector, len(columns)), Weights: batch.Weights}
		for i, column := range columns {
			var err error
			if cast.Columns[i], err = expr.CastVector(batch.Columns[i], column.Type, x.env); err != nil {
				return nil, sqlerr.Explain(err, "column "+column.Name)
			}
		}
		shaped.Batches = append(shaped.Batches, cast)
	}
	return tableResult(shaped), nil
}

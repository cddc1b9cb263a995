package expr

import (
	"maps"
	"slices"

	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/vector"
)

// TableFunction is a named function that gives any number of rows for each row of its arguments.
type TableFunction struct {
	Name       string
	Parameters []Parameter
	// Bind gets one argument for each parameter, with the defaults filled in.
	Bind func(args []Expr) (*TableCall, error)
}

// Parameter is a parameter of a table function. A nil Default means that it is required.
type Parameter struct {
	Name    string
	Default Expr
}

// TableCall is a bound call of a table function.
type TableCall struct {
	// Name and Args together identify the computation.
	Name string
	Args []Expr
	// Columns are the names and types of the output. Their IDs are zero.
	Columns []Column
	// Class is that of the function alone, without its arguments.
	Class Class
	// Build makes the expander.
	Build func(env *Env) Expander
}

// Expander computes a table function for some rows, given a vector of that length
// for each argument. It calls emit with about vector.BatchSize output rows at a time:
// a vector for each of TableCall.Columns, and in source the input row that each came
// from, in ascending order. Emit may keep both. An expander is safe for concurrent use.
type Expander func(args []*vector.Vector, rows int, emit func(source []int32, columns []*vector.Vector) error) error

// AddTable adds table functions.
func (l *Library) AddTable(functions ...TableFunction) {
	for _, function := range functions {
		l.tables[function.Name] = function
	}
}

// LookupTable finds a table function by its name, in upper case.
func (l *Library) LookupTable(name string) (TableFunction, bool) {
	function, ok := l.tables[name]
	return function, ok
}

// CallTable binds a call of a table function. Names is nil, or has for each
// argument the parameter that it was given for, with "" for one given by position.
func (l *Library) CallTable(name string, args []Expr, names []string) (*TableCall, error) {
	function, ok := l.tables[name]
	if !ok {
		known := slices.Sorted(maps.Keys(l.tables))
		return nil, sqlerr.New(sqlerr.NotFound, "unknown table function %s%s", name, sqlerr.Suggest(name, known))
	}
	ordered, err := function.order(args, names)
	if err != nil {
		return nil, err
	}
	return function.Bind(ordered)
}

// order returns the argument of each parameter.
func (f TableFunction) order(args []Expr, names []string) ([]Expr, error) {
	if err := CheckArity(f.Name, args, 0, len(f.Parameters)); err != nil {
		return nil, err
	}
	ordered := make([]Expr, len(f.Parameters))
	for i, arg := range args {
		position := i
		if names != nil && names[i] != "" {
			position = slices.IndexFunc(f.Parameters, func(p Parameter) bool { return p.Name == names[i] })
		}
		if position < 0 {
			return nil, sqlerr.New(sqlerr.Invalid, "function %s has no parameter %s", f.Name, names[i])
		}
		if ordered[position] != nil {
			return nil, sqlerr.New(sqlerr.Invalid, "argument %s of function %s is given twice", f.Parameters[position].Name, f.Name)
		}
		ordered[position] = arg
	}
	for i, parameter := range f.Parameters {
		if ordered[i] == nil {
			ordered[i] = parameter.Default
		}
		if ordered[i] == nil {
			return nil, sqlerr.New(sqlerr.Invalid, "function %s needs the argument %s", f.Name, parameter.Name)
		}
	}
	return ordered, nil
}

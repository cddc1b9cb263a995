package statement

import (
	"slices"
	"strings"

	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/statement/metadata"
	"github.com/dyntab/dyntab/internal/statement/monitor"
	"github.com/dyntab/dyntab/internal/vector"
	"github.com/dyntab/dyntab/planner/bind"
)

// informationFunction calls a table function of INFORMATION_SCHEMA.
func (r resolver) informationFunction(name []string, args []bind.Argument) (*bind.Relation, error) {
	last := name[len(name)-1]
	if last == "COPY_HISTORY" {
		return r.copyHistory(args)
	}
	function, known := monitor.Functions[last]
	if !known {
		return nil, sqlerr.New(sqlerr.NotFound, "table function %s.%s does not exist%s", metadata.InformationSchema, last, sqlerr.Suggest(last, sortedKeys(monitor.Functions)))
	}
	if len(name) > 2 {
		if _, err := r.x.catalog.ResolveParent(r.context, catalog.KindSchema, name[:len(name)-1]); err != nil {
			return nil, err
		}
	}
	arguments, err := r.x.arguments(last, function.Parameters, args)
	if err != nil {
		return nil, err
	}
	in := r.x.instance
	records, err := function.Rows(&monitor.Call{
		Arguments: arguments, Context: r.context, Now: in.store.Time(), Snapshot: r.x.snapshot, Executing: in.refresher.Executing,
		MayMonitor: r.x.mayMonitor, TaskRuns: in.tasks.History, Inspector: r.x.inspector(),
	})
	rows := reportOf(function.Headings)
	for _, row := range records {
		rows.addRecord(row)
	}
	return fixedRelation(metadata.InformationSchema+"."+last, rows.columns, rows.rows), err
}

// arguments evaluates constant arguments, and returns those that are not NULL by the names of their parameters.
func (x *execution) arguments(function string, parameters []monitor.Parameter, args []bind.Argument) (map[string]vector.Value, error) {
	if len(args) > len(parameters) {
		return nil, sqlerr.New(sqlerr.Invalid, "too many arguments for function %s: expected at most %d, got %d", function, len(parameters), len(args))
	}
	var names []string
	for _, parameter := range parameters {
		names = append(names, parameter.Name)
	}
	values, given := map[string]vector.Value{}, make([]bool, len(parameters))
	for position, arg := range args {
		if arg.Name != "" {
			position = slices.Index(names, strings.ToUpper(arg.Name))
		}
		switch {
		case position < 0:
			return nil, sqlerr.New(sqlerr.Invalid, "function %s has no argument %s%s", function, arg.Name, sqlerr.Suggest(arg.Name, names))
		case given[position]:
			return nil, sqlerr.New(sqlerr.Invalid, "the argument %s of function %s is given twice", names[position], function)
		}
		value, err := x.constant(function, arg.Value, parameters[position].Type)
		if err != nil {
			return nil, err
		}
		if given[position] = true; !value.Null {
			values[names[position]] = value
		}
	}
	return values, nil
}

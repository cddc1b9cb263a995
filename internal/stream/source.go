package stream

import (
	"encoding/binary"
	"maps"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/vector"
	"github.com/dyntab/dyntab/planner/bind"
	"github.com/dyntab/dyntab/planner/matrix"
	"github.com/dyntab/dyntab/planner/plan"
	"github.com/dyntab/dyntab/planner/rewrite"
	"github.com/dyntab/dyntab/storage"
)

// Source is a table or view whose changes can be read.
type Source struct {
	// Columns are its own, without the METADATA$ ones.
	Columns []expr.Column
	// table is set for a stored table. For a view, root outputs the columns and then each row's id.
	table *plan.Scan
	root  plan.Node
}

// traceable are the constructs through which each row of a view is made from fixed rows of its tables.
var traceable = []matrix.Construct{
	matrix.Scan, matrix.Values, matrix.Projection, matrix.Filter, matrix.InnerJoin, matrix.UnionAll, matrix.OrderBy,
	matrix.Clock, matrix.ClockInFilter, matrix.Volatile, matrix.SessionContext, matrix.SessionIdentity,
}

// maxScans bounds a view with its CTEs written out, since the work of reading it grows with the square.
const maxScans = 256

// OfTable returns the source for a stored table.
func OfTable(table *bind.Relation) *Source {
	var maker plan.ColumnMaker
	scan := &plan.Scan{Table: table.Table}
	for _, column := range table.Columns {
		scan.Fields, scan.Output = append(scan.Fields, column.ID), append(scan.Output, maker.New(column.Name, column.Type))
	}
	return &Source{Columns: scan.Output, table: scan}
}

// OfView returns the source for a bound view, or says what in the view cannot be tracked.
func OfView(name string, view *bind.Result, env *expr.Env) (*Source, error) {
	for _, use := range view.Uses {
		if !slices.Contains(traceable, use.Construct) {
			return nil, Untraceable(name, use.Construct.String())
		}
	}
	t := &tracer{name: name, maker: view.Maker}
	rows, err := t.trace(view.Root)
	if err != nil {
		return nil, err
	}
	source, root := &Source{}, &plan.Project{Input: rows.node}
	for _, column := range view.Root.Columns() {
		value := rows.values[column.ID]
		if column.Type == vector.NullType {
			value = expr.Null(vector.VarcharType)
		}
		root.Items = append(root.Items, plan.Item{Column: t.maker.New(column.Name, value.ResultType()), Expr: value})
	}
	source.Columns, source.root = root.Columns(), root
	root.Items = append(root.Items, plan.Item{Column: t.maker.New("ROW_ID", vector.IntegerType), Expr: rows.id})
	pruned, err := rewrite.Optimize(root, t.maker, env)
	if err != nil {
		return nil, err
	}
	plan.Walk(pruned, func(node plan.Node) {
		if scan, is := node.(*plan.Scan); is && slices.Contains(scan.Fields, storage.CommitTime) {
			err = Untraceable(name, "METADATA$ROW_LAST_COMMIT_TIME")
		}
	})
	return source, err
}

// Untraceable says that a view has a construct through which changes cannot be followed.
func Untraceable(view, construct string) error {
	return sqlerr.New(sqlerr.Unsupported, "change tracking is not supported on view %s, which has %s: "+
		"it takes only projections, filters, inner or cross joins and UNION ALL; for other queries, put the stream on a dynamic table", view, construct)
}

// tracer copies a plan so that each row has an id. It gives the copy new columns, and so can write out a CTE for each use.
type tracer struct {
	name  string
	maker *plan.ColumnMaker
	scans int
}

// traced is the copy of a node.
type traced struct {
	node plan.Node
	// values has what stands for each column of the original.
	values map[expr.ColumnID]expr.Expr
	id     expr.Expr
}

func (t *tracer) trace(node plan.Node) (traced, error) {
	var inputs []traced
	for _, input := range node.Inputs() {
		rows, err := t.trace(input)
		if err != nil {
			return rows, err
		}
		inputs = append(inputs, rows)
	}
	switch n := node.(type) {
	case *plan.Scan:
		if t.scans++; t.scans > maxScans {
			return traced{}, sqlerr.New(sqlerr.Limit, "view %s reads tables more often than the limit of %d for change tracking", t.name, maxScans)
		}
		rows, output := t.renew(n.Output)
		rows.node = &plan.Scan{Table: n.Table, Fields: append(slices.Clip(n.Fields), plan.RowID), Output: output}
		return rows, nil
	case *plan.Values:
		rows, output := t.renew(n.Output)
		values := &plan.Values{Output: output}
		for i, row := range n.Rows {
			values.Rows = append(values.Rows, append(slices.Clip(row), expr.Int(int64(i))))
		}
		rows.node = values
		return rows, nil
	case *plan.Sort:
		return inputs[0], nil
	case *plan.Filter:
		rows := inputs[0]
		rows.node = &plan.Filter{Input: rows.node, Predicate: expr.Substitute(n.Predicate, rows.values)}
		return rows, nil
	case *plan.Project:
		var values []expr.Expr
		for _, item := range n.Items {
			values = append(values, expr.Substitute(item.Expr, inputs[0].values))
		}
		return t.project(inputs[0].node, n.Columns(), append(values, inputs[0].id)), nil
	case *plan.Shared:
		rows, err := t.trace(n.Subplan.Root)
		if err != nil {
			return rows, err
		}
		return t.project(rows.node, n.Output, append(rows.valuesOf(n.Subplan.Root), rows.id)), nil
	case *plan.Union:
		rows, output := t.renew(n.Output)
		union := &plan.Union{Output: output}
		for i, input := range inputs {
			values := append(input.valuesOf(n.Branches[i]), combineIDs(expr.Int(int64(i)), input.id))
			union.Branches = append(union.Branches, t.project(input.node, n.Output, values).node)
		}
		rows.node = union
		return rows, nil
	case *plan.Join:
		if n.Kind == plan.InnerJoin && !n.Dependent && n.Keys == nil {
			return joined(n, inputs[0], inputs[1]), nil
		}
	}
	return traced{}, Untraceable(t.name, "another operator")
}

func joined(original *plan.Join, left, right traced) traced {
	join := &plan.Join{Left: left.node, Right: right.node}
	rows := traced{node: join, values: left.values, id: combineIDs(left.id, right.id)}
	maps.Copy(rows.values, right.values)
	if original.Condition != nil {
		join.Condition = expr.Substitute(original.Condition, rows.values)
	}
	return rows
}

// renew returns new columns for the given ones, and one more for the id. The caller sets the node.
func (t *tracer) renew(columns []expr.Column) (traced, []expr.Column) {
	rows, output := traced{values: map[expr.ColumnID]expr.Expr{}}, make([]expr.Column, len(columns))
	for i, column := range columns {
		output[i] = t.maker.New(column.Name, column.Type)
		rows.values[column.ID] = output[i]
	}
	id := t.maker.New("ROW_ID", vector.IntegerType)
	rows.id = id
	return rows, append(output, id)
}

// project computes a value for each of the columns, and then the id.
func (t *tracer) project(input plan.Node, columns []expr.Column, values []expr.Expr) traced {
	rows, output := t.renew(columns)
	project := &plan.Project{Input: input}
	for i, column := range output {
		project.Items = append(project.Items, plan.Item{Column: column, Expr: values[i]})
	}
	rows.node = project
	return rows
}

func (r traced) valuesOf(original plan.Node) (values []expr.Expr) {
	for _, column := range original.Columns() {
		values = append(values, r.values[column.ID])
	}
	return values
}

// combineIDs hashes two ids into one of 126 bits, which fits a NUMBER(38,0).
func combineIDs(a, b expr.Expr) expr.Expr {
	body := expr.Body(func(args []*vector.Vector, rows int) (*vector.Vector, error) {
		ids, pair := vector.New(vector.IntegerType, rows), make([]byte, 0, 32)
		for i := range rows {
			hash := xxh3.Hash128(appendID(appendID(pair, args[0].Int128(i)), args[1].Int128(i)))
			ids.SetInt128(i, vector.Int128{High: int64(hash.Hi >> 2), Low: hash.Lo})
		}
		return ids, nil
	})
	return &expr.CallExpr{Name: "ROW_ID", Args: []expr.Expr{a, b}, Type: vector.IntegerType, Build: body.Build}
}

func appendID(buffer []byte, id vector.Int128) []byte {
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(buffer, uint64(id.High)), id.Low)
}

package bind

import (
	"slices"

	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/routine"
	"github.com/dyntab/dyntab/internal/syntax"
	"github.com/dyntab/dyntab/planner/matrix"
	"github.com/dyntab/dyntab/planner/plan"
)

// userTableFunctions returns the overloads that a name in FROM means, or nil. A built-in function hides them.
func (s *scope) userTableFunctions(name []string) routine.Overloads {
	if _, builtIn := s.Library.LookupTable(name[0]); builtIn && len(name) == 1 {
		return nil
	}
	return s.overloads(name)
}

// userTableFunction is tableFunction for a user's.
func (s *scope) userTableFunction(left relation, ref *syntax.TableFunction, overloads routine.Overloads) relation {
	p, name := at(ref.Call), overloads[0].Name
	if overloads = overloadsThat(overloads, func(r *catalog.Routine) bool { return r.ReturnsTable }); len(overloads) == 0 {
		panic(p.invalid("%s is not a table function", name))
	}
	refuseModifiers(p, name, modifiersOf(ref.Call), withOver)
	inner := s.over(left.fields)
	c := inner.choose(ref.Call, overloads)
	if left.node == nil {
		if ref.Call.Over != nil && slices.ContainsFunc(c.args, readsColumns) {
			panic(p.unsupported("OVER on a table function that is in an outer join, or that reads an outer query,"))
		}
		left.node = oneRow()
	}
	steps := inner.pipeline(left.node)
	for i, arg := range c.args {
		if c.args[i] = steps.resolve(arg); readsColumns(arg) || isVolatile(arg) || expr.CallsUserCode(arg) {
			c.args[i] = steps.column(c.args[i])
		}
	}
	var node plan.Node
	var right relation
	if c.Language != "SQL" {
		node, right = inner.handlerRows(steps, c, ref.Call.Over)
	} else {
		refuseModifiers(p, name, modifiersOf(ref.Call), 0)
		right = s.inlineTable(c)
		node = product(steps.output(), right.node)
	}
	if ref.Alias.Name == "" && !slices.ContainsFunc(left.fields, func(f field) bool { return f.table == name }) {
		right = right.named(name, nil)
	}
	return relation{node: node, fields: joinFields(p, left.fields, right.as(ref.Alias).fields)}
}

// handlerRows extends a pipeline by the rows of a handler, whose columns it returns apart too.
func (s *scope) handlerRows(steps *pipeline, c userCall, over *syntax.Window) (plan.Node, relation) {
	s.useHandler(c, matrix.UserTableFunction)
	if c.Output = c.Columns; len(c.Output) == 0 {
		c.Output = s.computedColumns(c)
	}
	if c.Strict {
		steps.keep(expr.And(each(c.args, func(arg expr.Expr) expr.Expr { return expr.Not(expr.IsNull(arg)) })...))
	}
	output := s.fresh(c.OutputColumns())
	right := relation{fields: fieldsOf(output)}
	if over == nil && !c.Traits.EndsPartitions {
		input := steps.output()
		return &plan.Expand{Input: input, Call: c.RowByRow(c.args), Keep: input.Columns(), Results: positions(len(output)), Output: output}, right
	}
	// With no OVER, an IMMUTABLE function gets one sorted partition, so that a refresh and a query agree.
	node := &plan.PartitionExpand{Call: c.Call, Args: each(c.args, steps.column), Loose: over == nil && !c.Immutable, Output: output}
	if over != nil {
		if over.Frame != nil {
			panic(at(over.Frame).invalid("a table function takes no window frame"))
		}
		for _, key := range each(over.PartitionBy, s.expr) {
			node.Partition = append(node.Partition, steps.keyColumn(key))
			if column, is := key.(expr.Column); is && s.block.inputs[column.ID] && plan.Position(node.Partition, column.ID) < 0 {
				node.KeptAtEnd = append(node.KeptAtEnd, column)
			}
		}
		node.Order = steps.sortKeys(each(over.OrderBy, s.sortKey))
	}
	node.Input = steps.output()
	return node, right
}

// computedColumns asks a handler for its output, given the names and types of its arguments.
func (s *scope) computedColumns(c userCall) []catalog.Parameter {
	ctx := s.Env.Running()
	columns, err := c.Runtime.Columns(ctx, c.Call)
	c.check(c.Blame(ctx, err))
	if len(columns) == 0 {
		panic(c.invalid("function %s has no columns for these arguments", c.Name))
	}
	for i, column := range columns {
		if column.Name == "" || slices.ContainsFunc(columns[:i], func(other catalog.Parameter) bool { return other.Name == column.Name }) {
			panic(c.invalid("function %s gives column %d the name %q, which is empty or taken", c.Name, i+1, column.Name))
		}
	}
	return columns
}

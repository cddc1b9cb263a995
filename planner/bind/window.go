package bind

import (
	"slices"

	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/syntax"
	"github.com/dyntab/dyntab/internal/vector"
	"github.com/dyntab/dyntab/planner/matrix"
	"github.com/dyntab/dyntab/planner/plan"
)

// window is a bound OVER clause.
type window struct {
	partition []expr.Expr
	order     []sortKey
	frame     frame
}

type frame struct {
	isRange    bool
	start, end bound
}

// bound is a plan.Bound whose edge is still an expression.
type bound struct {
	kind plan.BoundKind
	rows int64
	edge expr.Expr
}

var (
	wholePartition = frame{start: bound{kind: plan.UnboundedPreceding}, end: bound{kind: plan.UnboundedFollowing}}
	throughPeers   = frame{isRange: true, start: bound{kind: plan.UnboundedPreceding}, end: bound{kind: plan.CurrentRow}}
	throughRow     = frame{start: bound{kind: plan.UnboundedPreceding}, end: bound{kind: plan.CurrentRow}}
)

// insideWindow returns the scope for the arguments and the OVER clause of a window function called in s.
func (s *scope) insideWindow(p place, name string) *scope {
	s.clause.admit(p, hasWindow, name)
	c := s.clause
	c.name, c.allows, c.filters = "another window function, "+name, c.allows&^hasWindow, false
	return s.in(c)
}

// windowOf binds an OVER clause. With no frame it gets the default of an aggregate.
func (s *scope) windowOf(over *syntax.Window, function string) *window {
	w := &window{partition: each(over.PartitionBy, s.expr), order: each(over.OrderBy, s.sortKey), frame: wholePartition}
	if over.Frame != nil {
		s.setFrame(w, over.Frame)
	} else if len(w.order) > 0 {
		w.frame = throughPeers
	}
	construct := matrix.Window
	if len(w.partition) == 0 {
		construct = matrix.WindowNoPartition
	}
	s.use(construct, function, at(over))
	return w
}

func (s *scope) setFrame(w *window, written *syntax.Frame) {
	if written.Start.Kind == syntax.UnboundedPreceding && written.End.Kind == syntax.UnboundedFollowing {
		return
	}
	p := at(written)
	if len(w.order) == 0 {
		panic(p.invalid("a window frame needs an ORDER BY"))
	}
	w.frame = frame{isRange: written.Range, start: s.bound(w, written, written.Start), end: s.bound(w, written, written.End)}

	// The edges and the key that they are compared with must be held alike.
	values := []*expr.Expr{&w.order[0].value, &w.frame.start.edge, &w.frame.end.edge}
	values = slices.DeleteFunc(values, func(e *expr.Expr) bool { return *e == nil })
	if slices.ContainsFunc(values, func(e *expr.Expr) bool { return !heldAlike(*e, *values[0]) }) {
		for i, unified := range p.unify(each(values, func(e *expr.Expr) expr.Expr { return *e })...) {
			*values[i] = unified
		}
	}
}

func heldAlike(a, b expr.Expr) bool {
	x, y := a.ResultType(), b.ResultType()
	return x.Kind == y.Kind && (x.Kind != vector.Number || x.Scale == y.Scale)
}

func (s *scope) bound(w *window, in *syntax.Frame, written syntax.Bound) bound {
	const what = "the offset of a window frame"
	b := bound{kind: plan.BoundKind(written.Kind)}
	if written.Offset == nil {
		return b
	}
	p := at(written.Offset)
	if !in.Range {
		b.rows = s.count(p, s.expr(written.Offset), what, 0)
		return b
	}
	if len(w.order) != 1 {
		panic(p.invalid("a RANGE frame with an offset needs exactly one ORDER BY expression"))
	}
	key, op := w.order[0], expr.Add
	if (b.kind == plan.Preceding) != key.Descending {
		op = expr.Subtract
	}
	distance := func(e syntax.Expr) expr.Expr {
		value := s.constant(p, p.must(expr.Numeric(s.expr(e))), what)
		if !s.holds(p, p.must(expr.Compare(expr.Ge, expr.Constant(value), integer(0)))) {
			panic(p.invalid("%s must be at least 0, not %s", what, s.display(value)))
		}
		return expr.Constant(value)
	}
	interval, isInterval := written.Offset.(*syntax.Interval)
	switch kind := key.value.ResultType().Kind; {
	case isInterval && (kind == vector.Date || kind.IsTimestamp()):
		for _, part := range interval.Parts {
			distance(part.Amount)
		}
		b.edge = s.shift(key.value, interval, signOf(op))
	case !isInterval && (kind == vector.Number || kind == vector.Float || kind == vector.Date):
		b.edge = p.must(expr.Arithmetic(op, key.value, distance(written.Offset)))
	default:
		panic(p.invalid("a RANGE frame ordered by %s cannot have the offset %s", kind, syntax.Format(written.Offset)))
	}
	return b
}

func (b bound) same(other bound) bool {
	return b.kind == other.kind && b.rows == other.rows &&
		(b.edge == nil) == (other.edge == nil) && (b.edge == nil || sameValue(b.edge, other.edge))
}

func (b bound) lower(p *pipeline) plan.Bound {
	lowered := plan.Bound{Kind: b.kind, Rows: b.rows}
	if b.edge != nil {
		lowered.Edge = p.keyColumn(b.edge)
	}
	return lowered
}

// windowCall is a plan.WindowCall whose inputs are still expressions.
type windowCall struct {
	mention
	window
	function    plan.WindowFunction
	args        []expr.Expr
	n           int64
	ignoreNulls bool
	aggregate   *aggregateCall
	result      expr.Column
}

// compute is reached only after DISTINCT, since computeWindows makes every call ready.
func (c *windowCall) compute(p *pipeline) expr.Expr { panic(p.groups.refuse(c.place, c.name)) }

func (c *windowCall) inputs() []expr.Expr {
	inputs := slices.Concat(c.partition, sortValues(c.order), c.args)
	if c.aggregate != nil {
		inputs = slices.Concat(inputs, c.aggregate.args, sortValues(c.aggregate.order))
	}
	return inputs
}

// addWindow adds a call to the block, unless it has the same one, and returns the column for its result.
func (s *scope) addWindow(call *windowCall, result vector.Type) expr.Expr {
	if i := slices.IndexFunc(s.block.windows, call.same); i >= 0 {
		return s.block.windows[i].result
	}
	call.result = s.standIn(call.name, result, call, hasWindow)
	s.block.windows = append(s.block.windows, call)
	return call.result
}

// sortsAs reports whether two windows put the rows in the same order.
func (w window) sortsAs(other window) bool {
	return slices.EqualFunc(w.partition, other.partition, sameValue) && sameOrder(w.order, other.order)
}

func (c *windowCall) same(other *windowCall) bool {
	return c.function == other.function && c.n == other.n && c.ignoreNulls == other.ignoreNulls &&
		c.sortsAs(other.window) && slices.EqualFunc(c.args, other.args, sameValue) &&
		c.frame.isRange == other.frame.isRange && c.frame.start.same(other.frame.start) && c.frame.end.same(other.frame.end) &&
		(c.aggregate == nil || c.aggregate.same(other.aggregate))
}

func (c *windowCall) lower(p *pipeline) plan.WindowCall {
	lowered := plan.WindowCall{
		Function: c.function, Args: p.columns(c.args), N: c.n, IgnoreNulls: c.ignoreNulls, Result: c.result,
		Frame: plan.Frame{Range: c.frame.isRange, Start: c.frame.start.lower(p), End: c.frame.end.lower(p)},
	}
	if c.aggregate != nil {
		aggregate := c.aggregate.lower(p)
		aggregate.Result = c.result
		lowered.Aggregate = &aggregate
	}
	return lowered
}

// computeWindows adds a Window for each way that the block's calls sort the rows.
// The calls that read the result of another, as an event counter does, come last.
func (p *pipeline) computeWindows() {
	var first, last []*windowCall
	for _, call := range p.block.windows {
		if call.aggregate != nil && p.block.traitsOf(call.aggregate.args...)&hasWindow != 0 {
			last = append(last, call)
		} else {
			first = append(first, call)
		}
	}
	for _, pending := range [][]*windowCall{first, last} {
		for len(pending) > 0 {
			pending = p.computeWindow(pending)
		}
	}
}

// computeWindow computes the first call and those that sort as it does. It returns the others.
func (p *pipeline) computeWindow(calls []*windowCall) (others []*windowCall) {
	w := calls[0].window
	node := &plan.Window{Partition: each(w.partition, p.keyColumn), Order: p.sortKeys(w.order)}
	for i, call := range calls {
		if i > 0 && !call.sortsAs(w) {
			others = append(others, call)
			continue
		}
		node.Calls = append(node.Calls, call.lower(p))
		p.ready[call.result.ID] = call.result
	}
	node.Input = p.output()
	p.node = node
	return others
}

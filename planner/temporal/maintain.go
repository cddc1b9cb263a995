package temporal

import (
	"slices"

	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/planner/plan"
)

// Maintain returns an executable plan for incremental refreshes, in which time
// that passes is a change like any other.
//
// A filter on crossings becomes a ClockFilter. Any other node that reads the
// clock is joined with one row that holds its bounds. All its rows change when that row does.
func Maintain(root plan.Node) plan.Node {
	m := maintainer{columns: plan.MakerAfter(root), subplans: map[*plan.Subplan]*plan.Subplan{}}
	return m.node(root)
}

type maintainer struct {
	columns  *plan.ColumnMaker
	subplans map[*plan.Subplan]*plan.Subplan
}

func (m *maintainer) node(node plan.Node) plan.Node {
	inputs := slices.Clone(node.Inputs())
	for i, input := range inputs {
		inputs[i] = m.node(input)
	}
	switch n := node.WithInputs(inputs).(type) {
	case *plan.Shared:
		if m.subplans[n.Subplan] == nil {
			m.subplans[n.Subplan] = &plan.Subplan{Root: m.node(n.Subplan.Root)}
		}
		return &plan.Shared{Subplan: m.subplans[n.Subplan], Output: n.Output}
	case *plan.Filter:
		return m.filter(n.Input, expr.Conjuncts(n.Predicate))
	case *plan.Project:
		clock := m.newClockRow()
		items := slices.Clone(n.Items)
		for i := range items {
			items[i].Expr = clock.lift(items[i].Expr)
		}
		return &plan.Project{Input: clock.join(n.Input), Items: items}
	case *plan.Expand:
		clock, call := m.newClockRow(), *n.Call
		call.Args = slices.Clone(call.Args)
		for i, arg := range call.Args {
			call.Args[i] = clock.lift(arg)
		}
		n.Call, n.Input = &call, clock.join(n.Input)
		return n
	case *plan.Join:
		return m.join(n)
	default:
		return n
	}
}

func (m *maintainer) join(n *plan.Join) plan.Node {
	if n.Condition == nil || !ReadsClock(n.Condition) {
		return n
	}
	conjuncts, columns := expr.Conjuncts(n.Condition), n.Columns()
	if n.Kind == plan.InnerJoin {
		first := slices.IndexFunc(conjuncts, ReadsClock)
		if n.Condition = nil; first > 0 {
			n.Condition = expr.And(conjuncts[:first]...)
		}
		return m.filter(n, conjuncts[first:])
	}
	clock := m.newClockRow()
	n.Condition = clock.lift(n.Condition)
	n.Right = clock.join(n.Right)
	return &plan.Project{Input: n, Items: plan.PassThrough(columns)}
}

// filter applies conjuncts in their order, since one may guard the next against failing.
func (m *maintainer) filter(input plan.Node, conjuncts []expr.Expr) plan.Node {
	var early, late []expr.Expr
	for _, conjunct := range conjuncts {
		if ReadsClock(conjunct) || len(late) > 0 && expr.CanFail(conjunct) {
			late = append(late, conjunct)
		} else {
			early = append(early, conjunct)
		}
	}
	if len(early) > 0 {
		input = &plan.Filter{Input: input, Predicate: expr.And(early...)}
	}
	if len(late) == 0 {
		return input
	}
	// The two ends of a BETWEEN share one operator.
	taken := 1
	for taken < len(late) && ReadsClock(late[taken]) && isKeyed(expr.And(late[:taken+1]...)) {
		taken++
	}
	return m.filter(m.clockFilter(input, expr.And(late[:taken]...)), late[taken:])
}

// isKeyed reports whether a predicate has crossings of one key, which can safely be computed for every row.
func isKeyed(predicate expr.Expr) bool {
	crossings, complete := Crossings(predicate)
	return complete && ShareKey(crossings) && (!expr.CanFail(crossings[0].Key) || startsWithCrossing(predicate))
}

func startsWithCrossing(e expr.Expr) bool {
	switch e.(type) {
	case *expr.LogicExpr, *expr.NotExpr:
		return startsWithCrossing(expr.Children(e)[0])
	default:
		_, ok := AsCrossing(e)
		return ok && ReadsClock(e)
	}
}

func (m *maintainer) clockFilter(input plan.Node, predicate expr.Expr) plan.Node {
	var filtered plan.Node
	if isKeyed(predicate) {
		crossings, _ := Crossings(predicate)
		filter := &plan.ClockFilter{Predicate: predicate}
		filter.Input, filter.Key = plan.WithColumn(input, crossings[0].Key, m.columns)
		for _, crossing := range crossings {
			filter.Bounds = append(filter.Bounds, crossing.Bound)
		}
		filtered = filter
	} else {
		clock := m.newClockRow()
		predicate = clock.lift(predicate)
		filtered = &plan.Filter{Input: clock.join(input), Predicate: predicate}
	}
	return &plan.Project{Input: filtered, Items: plan.PassThrough(input.Columns())}
}

// clockRow collects bounds as the columns of one row.
type clockRow struct {
	maker   *plan.ColumnMaker
	bounds  []expr.Expr
	columns []expr.Column
}

func (m *maintainer) newClockRow() *clockRow { return &clockRow{maker: m.columns} }

// lift returns e with the row's columns in the place of its bounds.
func (r *clockRow) lift(e expr.Expr) expr.Expr {
	return ReplaceBounds(e, func(bound expr.Expr) expr.Expr {
		column := r.maker.New("CLOCK", bound.ResultType())
		r.bounds, r.columns = append(r.bounds, bound), append(r.columns, column)
		return column
	})
}

// join returns input with the row's columns added, if it has any.
func (r *clockRow) join(input plan.Node) plan.Node {
	if len(r.bounds) == 0 {
		return input
	}
	return &plan.Join{Left: input, Right: &plan.Values{Rows: [][]expr.Expr{r.bounds}, Output: r.columns}}
}

package bind

import (
	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/syntax"
	"github.com/dyntab/dyntab/internal/vector"
	"github.com/dyntab/dyntab/planner/plan"
)

// windowFunction is a function that exists only with OVER.
type windowFunction struct {
	least, most int
	allows      modifiers
	needsOrder  bool
	lower       func(windowing) expr.Expr
}

var windowFunctions = map[string]windowFunction{
	"ROW_NUMBER":   {0, 0, 0, true, ranking(plan.RowNumber, countType)},
	"RANK":         {0, 0, 0, true, ranking(plan.Rank, countType)},
	"DENSE_RANK":   {0, 0, 0, true, ranking(plan.DenseRank, countType)},
	"PERCENT_RANK": {0, 0, 0, true, ranking(plan.PercentRank, vector.FloatType)},
	"CUME_DIST":    {0, 0, 0, true, ranking(plan.CumeDist, vector.FloatType)},
	"NTILE":        {1, 1, 0, true, windowing.ntile},

	"LAG":         {1, 3, withIgnoreNulls, true, neighbour(1)},
	"LEAD":        {1, 3, withIgnoreNulls, true, neighbour(-1)},
	"FIRST_VALUE": {1, 1, withIgnoreNulls, false, ofFrame(plan.FirstValue)},
	"LAST_VALUE":  {1, 1, withIgnoreNulls, false, ofFrame(plan.LastValue)},
	"NTH_VALUE":   {2, 2, withIgnoreNulls | withFromLast, false, ofFrame(plan.NthValue)},

	"RATIO_TO_REPORT":          {1, 1, 0, false, windowing.share},
	"CONDITIONAL_TRUE_EVENT":   {1, 1, 0, true, func(w windowing) expr.Expr { return w.countEvents(w.args[0]) }},
	"CONDITIONAL_CHANGE_EVENT": {1, 1, 0, true, windowing.countChanges},
}

// windowing is one call of a window function, on its way to becoming primitives.
type windowing struct {
	aggregation
	written *syntax.Call
}

func (s *scope) windowFunction(call *syntax.Call, name string, function windowFunction) expr.Expr {
	p, over := at(call), call.Over
	refuseModifiers(p, name, modifiersOf(call), function.allows|withOver)
	if s.window != nil && (name == "LAG" || name == "LEAD") {
		inEvent := s.in(s.clause)
		inEvent.clause.allows |= hasWindow
		if s = inEvent; over == nil {
			over = s.window
		}
	}
	if over == nil {
		panic(p.invalid("window function %s needs an OVER clause", name))
	}
	if function.needsOrder && len(over.OrderBy) == 0 {
		panic(p.invalid("window function %s needs an ORDER BY in its OVER clause", name))
	}
	inner := s.insideWindow(p, name)
	inner.window = nil
	w := windowing{aggregation{mention: mention{p, name}, scope: s, over: inner.windowOf(over, name)}, call}
	if over.Frame == nil {
		w.over.frame = wholePartition
	}
	if name == "CONDITIONAL_TRUE_EVENT" || name == "CONDITIONAL_CHANGE_EVENT" {
		inner.window = over
	}
	w.args = each(call.Args, inner.expr)
	p.check(expr.CheckArity(name, w.args, function.least, function.most))
	return function.lower(w)
}

// add returns the result of a primitive over the call's window.
func (w windowing) add(function plan.WindowFunction, n int64, result vector.Type, args ...expr.Expr) expr.Expr {
	call := &windowCall{mention: w.mention, window: *w.over, function: function, n: n, args: args, ignoreNulls: w.written.IgnoreNulls}
	if function < plan.FirstValue {
		call.frame = wholePartition // SQL defines these without regard to a frame.
	}
	return w.scope.addWindow(call, result)
}

func ranking(function plan.WindowFunction, result vector.Type) func(windowing) expr.Expr {
	return func(w windowing) expr.Expr { return w.add(function, 0, result) }
}

func (w windowing) ntile() expr.Expr {
	return w.add(plan.Ntile, w.scope.count(w.place, w.args[0], "the argument of NTILE", 1), countType)
}

func neighbour(direction int64) func(windowing) expr.Expr {
	return func(w windowing) expr.Expr {
		distance, args := int64(1), w.args[:1]
		if len(w.args) > 1 {
			distance = w.scope.wholeNumber(w.place, w.args[1], "the offset of "+w.name)
		}
		if len(w.args) > 2 {
			args = w.unify(w.args[0], w.args[2])
		}
		return w.add(plan.Lag, direction*distance, args[0].ResultType(), args...)
	}
}

func ofFrame(function plan.WindowFunction) func(windowing) expr.Expr {
	return func(w windowing) expr.Expr {
		var n int64
		if function == plan.NthValue {
			n = w.scope.count(w.place, w.args[1], "the second argument of NTH_VALUE", 1)
		}
		if w.written.FromLast {
			n = -n
		}
		return w.add(function, n, w.args[0].ResultType(), w.args[0])
	}
}

func (w windowing) refuseFrame() {
	if frame := w.written.Over.Frame; frame != nil {
		panic(at(frame).invalid("function %s does not take a window frame", w.name))
	}
}

func (w windowing) share() expr.Expr {
	w.refuseFrame()
	w.over.order = nil
	return w.ratio(w.number(w.args[0]), w.sum(w.args[0]))
}

func (w windowing) countEvents(event expr.Expr) expr.Expr {
	w.refuseFrame()
	if w.scope.block.traitsOf(event)&hasWindow != 0 {
		// The events are counted in a later pass, which must break ties as the one that found them did.
		w.over.order = []sortKey{{value: w.add(plan.RowNumber, 0, countType)}}
	}
	w.over.frame = throughRow
	return w.primitive(plan.Count, countType, when(w.must(expr.Predicate(event)), expr.True))
}

func (w windowing) countChanges() expr.Expr {
	value := w.args[0]
	if w.scope.block.traitsOf(value)&hasWindow != 0 {
		panic(w.unsupported("LAG or LEAD inside CONDITIONAL_CHANGE_EVENT"))
	}
	return w.countEvents(w.must(expr.Compare(expr.Ne, value, w.add(plan.Lag, 1, value.ResultType(), value))))
}

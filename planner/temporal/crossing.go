package temporal

import (
	"slices"

	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/vector"
)

// Crossing is the comparison Key Op Bound.
type Crossing struct {
	Key   expr.Expr
	Op    expr.CompareOp
	Bound expr.Expr
}

// ReadsClock reports whether e does.
func ReadsClock(e expr.Expr) bool { return expr.ClassOf(e).Has(expr.ReadsClock) }

func readsNoRow(e expr.Expr) bool { return len(expr.Columns(e)) == 0 && expr.StandsAlone(e) }

// ReplaceBounds returns e with each of its largest bounds replaced.
func ReplaceBounds(e expr.Expr, replace func(bound expr.Expr) expr.Expr) expr.Expr {
	switch {
	case !ReadsClock(e):
		return e
	case readsNoRow(e):
		return replace(e)
	default:
		return expr.MapChildren(e, func(child expr.Expr) expr.Expr { return ReplaceBounds(child, replace) })
	}
}

// AsCrossing returns a crossing that has the value of e for every row, if it finds one.
func AsCrossing(e expr.Expr) (Crossing, bool) {
	comparison, ok := e.(*expr.CompareExpr)
	if !ok || !expr.StandsAlone(e) {
		return Crossing{}, false
	}
	switch left, right := comparison.Left, comparison.Right; {
	case !ReadsClock(left) && readsNoRow(right):
		return Crossing{Key: left, Op: comparison.Op, Bound: right}, true
	case !ReadsClock(right) && readsNoRow(left):
		return Crossing{Key: right, Op: comparison.Op.Flip(), Bound: left}, true
	case left.ResultType().Kind == vector.Number && comparison.Op < expr.IsNotDistinct:
		return separate(comparison)
	default:
		return Crossing{}, false
	}
}

// Crossings returns the crossings of a predicate, and whether it reads the clock nowhere else.
func Crossings(predicate expr.Expr) (crossings []Crossing, complete bool) {
	complete = true
	expr.Walk(predicate, func(e expr.Expr) bool {
		if !ReadsClock(e) {
			return false
		}
		if crossing, found := AsCrossing(e); found {
			crossings = append(crossings, crossing)
			return false
		}
		complete = complete && !readsNoRow(e)
		return complete
	})
	return crossings, complete
}

// ShareKey reports whether all the crossings have the same key.
func ShareKey(crossings []Crossing) bool {
	return !slices.ContainsFunc(crossings, func(c Crossing) bool { return !expr.Equal(c.Key, crossings[0].Key) })
}

// separate moves the terms that read columns to the left, and the others to the
// right. So DATEDIFF(day, sold, CURRENT_DATE) < 7 compares the days from the
// epoch to sold with those to a week ago. It is for exact numbers only, since
// moving a float changes how it rounds.
func separate(comparison *expr.CompareExpr) (Crossing, bool) {
	s := separation{key: expr.Int(0), bound: expr.Int(0)}
	if !s.add(comparison.Left, expr.Add) || !s.add(comparison.Right, expr.Subtract) {
		return Crossing{}, false
	}
	separated, err := expr.Compare(comparison.Op, s.key, s.bound)
	if err != nil || readsNoRow(s.key) {
		return Crossing{}, false
	}
	sides := separated.(*expr.CompareExpr)
	return Crossing{Key: sides.Left, Op: sides.Op, Bound: sides.Right}, true
}

// separation is a sum, written as key - bound.
type separation struct {
	key, bound expr.Expr
}

func (s *separation) add(term expr.Expr, sign expr.ArithmeticOp) bool {
	var err error
	switch {
	case readsNoRow(term):
		s.bound, err = expr.Arithmetic(opposite(sign), s.bound, term)
	case !ReadsClock(term):
		s.key, err = expr.Arithmetic(sign, s.key, term)
	default:
		return s.addParts(term, sign)
	}
	return err == nil
}

func (s *separation) addParts(term expr.Expr, sign expr.ArithmeticOp) bool {
	call, ok := term.(*expr.CallExpr)
	if !ok || len(call.Args) < 2 {
		return false
	}
	first, second := call.Args[len(call.Args)-2], call.Args[len(call.Args)-1]
	switch kind := first.ResultType().Kind; {
	case call.Name == "+" && kind == vector.Number:
		return s.add(first, sign) && s.add(second, sign)
	case call.Name == "-" && kind == vector.Number:
		return s.add(first, sign) && s.add(second, opposite(sign))
	case (call.Name == "-" || call.Name == "DATEDIFF") && kind != vector.TimestampTZ:
		// The distance between two times is the sum of their distances to a third.
		return s.addDistance(call, first, second, sign) && s.addDistance(call, second, first, sign)
	default:
		return false
	}
}

// addDistance adds a call of a difference, with a fixed time in the place of one of its two.
func (s *separation) addDistance(call *expr.CallExpr, kept, replaced expr.Expr, sign expr.ArithmeticOp) bool {
	if ReadsClock(kept) && !readsNoRow(kept) {
		return false
	}
	return s.add(expr.MapChildren(call, func(arg expr.Expr) expr.Expr {
		if arg == replaced {
			return expr.Constant(vector.IntValue(arg.ResultType(), 0))
		}
		return arg
	}), sign)
}

func opposite(sign expr.ArithmeticOp) expr.ArithmeticOp {
	if sign == expr.Add {
		return expr.Subtract
	}
	return expr.Add
}

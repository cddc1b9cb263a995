package expr

// MapGuarded is MapChildren for a change that must know which rows reach an
// operand. Guard is true for just those, and is made of the operands already
// changed. E must not be volatile, since a guard repeats parts of it.
func MapGuarded(e Expr, change func(operand, guard Expr) Expr) Expr {
	if let, ok := e.(*letExpr); ok {
		return change(inlineLet(let.body, let.value), True)
	}
	isNot := func(truth, e Expr) Expr { return &CompareExpr{Op: IsDistinct, Left: e, Right: truth} }
	undecided, position := True, -1
	var condition Expr
	return MapChildren(e, func(operand Expr) Expr {
		position++
		_, isCase := e.(*CaseExpr)
		if isCase && position%2 == 1 {
			guard := And(undecided, Not(isNot(True, condition)))
			undecided = And(undecided, isNot(True, condition))
			return change(operand, guard)
		}
		changed := change(operand, undecided)
		switch e := e.(type) {
		case *CaseExpr:
			condition = changed
		case *CoalesceExpr:
			undecided = And(undecided, IsNull(changed))
		case *LogicExpr:
			undecided = And(undecided, isNot(truthLiteral(e.Op == OrOp), changed))
		}
		return changed
	})
}

// inlineLet puts value wherever the body of its letExpr mentions it.
func inlineLet(body, value Expr) Expr {
	switch body := body.(type) {
	case letValue:
		return value
	case *letExpr:
		return &letExpr{value: inlineLet(body.value, value), body: body.body}
	default:
		return MapChildren(body, func(operand Expr) Expr { return inlineLet(operand, value) })
	}
}

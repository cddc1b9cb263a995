package expr

import (
	"fmt"
	"strings"

	"github.com/dyntab/dyntab/internal/vector"
)

// String spells e with its columns as NAME#id. It keeps the letter case of text.
func String(e Expr) string {
	return Format(e, func(c Column) string { return fmt.Sprintf("%s#%d", c.Name, c.ID) })
}

// Format is String with the columns spelled by the caller.
func Format(e Expr, column func(Column) string) string { return formatter(column).spell(e) }

type formatter func(Column) string

func (f formatter) spell(e Expr) string {
	switch e := e.(type) {
	case Column:
		return f(e)
	case *Literal:
		return spellValue(e.Value)
	case *CompareExpr:
		return f.infix(e.Op.String(), Children(e))
	case *LogicExpr:
		return f.infix(string(e.Op), e.Args)
	case *NotExpr:
		return "NOT " + f.operand(e.Arg)
	case *IsNullExpr:
		return f.operand(e.Arg) + " IS NULL"
	case *InExpr:
		return f.operand(e.Arg) + " IN (" + join(e.Values, ", ", spellValue) + ")"
	case *CastExpr:
		if e.Try {
			return fmt.Sprintf("TRY_CAST(%s AS %s)", f.spell(e.Arg), e.Type)
		}
		return fmt.Sprintf("CAST(%s AS %s)", f.spell(e.Arg), e.Type)
	case *CaseExpr:
		whens := join(e.Whens, "", func(w When) string { return " WHEN " + f.spell(w.Condition) + " THEN " + f.spell(w.Result) })
		return "CASE" + whens + " ELSE " + f.spell(e.Else) + " END"
	case *CoalesceExpr:
		return f.call("COALESCE", e.Args)
	case *CallExpr:
		if isInfix(e) {
			return f.infix(e.Name, e.Args)
		}
		if e.lambda != nil {
			return f.call(e.Name, e.Args) + " BY (" + Format(e.lambda, func(c Column) string { return c.Name }) + ")"
		}
		return f.call(e.Name, e.Args)
	case *letExpr:
		return "LET($it = " + f.spell(e.value) + ", " + f.spell(e.body) + ")"
	case letValue:
		return "$it"
	default:
		return fmt.Sprint(e)
	}
}

func isInfix(call *CallExpr) bool {
	switch call.Name {
	case "+", "-", "*", "/", "%", "||", "LIKE", "ILIKE":
		return len(call.Args) == 2 || call.Name == "||" && len(call.Args) > 2
	default:
		return false
	}
}

func (f formatter) call(name string, args []Expr) string {
	return name + "(" + join(args, ", ", f.spell) + ")"
}

func (f formatter) infix(op string, args []Expr) string { return join(args, " "+op+" ", f.operand) }

// operand spells e, in parentheses if it is an operator itself.
func (f formatter) operand(e Expr) string {
	switch e.(type) {
	case *CompareExpr, *LogicExpr, *NotExpr, *IsNullExpr, *InExpr:
	default:
		if !matches(e, isInfix) {
			return f.spell(e)
		}
	}
	return "(" + f.spell(e) + ")"
}

func join[T any](items []T, separator string, spell func(T) string) string {
	parts := make([]string, len(items))
	for i, item := range items {
		parts[i] = spell(item)
	}
	return strings.Join(parts, separator)
}

func spellValue(v vector.Value) string {
	text := Display(v, nil)
	if v.Null || v.Type.Kind <= vector.Number {
		return strings.ToUpper(text)
	}
	quoted := "'" + strings.ReplaceAll(text, "'", "''") + "'"
	if v.Type.Kind == vector.Varchar {
		return quoted
	}
	return quoted + "::" + v.Type.Kind.String()
}

package bind

import (
	"slices"

	"github.com/dyntab/dyntab/internal/syntax"
	"github.com/dyntab/dyntab/internal/vector"
	"github.com/dyntab/dyntab/planner/matrix"
	"github.com/dyntab/dyntab/planner/plan"
)

// cte is a name that WITH defines, in a list of all those in scope, innermost first.
type cte struct {
	name string
	// read returns one use of it, inside a refresh boundary or not.
	read func(boundary bool) relation
	next *cte
}

func (c *cte) find(name string) *cte {
	for c != nil && c.name != name {
		c = c.next
	}
	return c
}

func (c *cte) names() []string {
	var names []string
	for ; c != nil; c = c.next {
		names = append(names, c.name)
	}
	return names
}

func (s *scope) define(name string, read func(boundary bool) relation) *scope {
	inner := *s
	inner.ctes = &cte{name: name, read: read, next: s.ctes}
	return &inner
}

// with adds the CTEs of a query to the scope. Each is bound at its first use,
// so one that is never read makes no dependency and rules out no refresh mode.
func (s *scope) with(query *syntax.Query) *scope {
	seen := map[string]bool{}
	for _, definition := range query.With {
		name := definition.Name.Name
		if seen[name] {
			panic(at(definition.Name).invalid("WITH defines %s twice", name))
		}
		seen[name] = true
		s = s.define(name, s.lazily(definition, query.Recursive))
	}
	return s
}

func (s *scope) lazily(definition syntax.CTE, declaredRecursive bool) func(boundary bool) relation {
	bound := map[bool]*reusable{}
	return func(boundary bool) relation {
		if bound[boundary] == nil {
			inner := *s
			inner.boundary = boundary
			bound[boundary] = s.reusable(func() relation { return inner.cteQuery(definition, declaredRecursive) })
		}
		return bound[boundary].take().listedAs(definition)
	}
}

// listedAs names the columns of a CTE by its column list, if it has one.
func (r relation) listedAs(definition syntax.CTE) relation {
	name := definition.Name
	if listed := len(definition.Columns); listed > 0 && listed != len(r.fields) {
		panic(at(name).invalid("%s has %d columns, but its column list has %d", name.Name, len(r.fields), listed))
	}
	return r.as(syntax.Alias{Place: name.Place, Name: name.Name, Columns: definition.Columns})
}

// recurs reports whether a set operation is that of a recursive CTE: a UNION in which an input after the first
// names the CTE. If the first does too, a table has that name, and without the word RECURSIVE they all mean the table.
func recurs(op *syntax.SetOperation, name string, declaredRecursive bool) bool {
	names := func(input syntax.Body) bool { return namesTable(input, name) }
	return op.Op == syntax.Union && slices.ContainsFunc(op.Inputs[1:], names) && (declaredRecursive || !names(op.Inputs[0]))
}

func (s *scope) cteQuery(definition syntax.CTE, declaredRecursive bool) relation {
	query := definition.Query
	op, ok := query.Body.(*syntax.SetOperation)
	if !ok || !recurs(op, definition.Name.Name, declaredRecursive) {
		return s.query(query)
	}
	switch {
	case !op.All || op.ByName:
		panic(at(op).invalid("recursive CTE %s must use UNION ALL", definition.Name.Name))
	case hasOrderOrLimit(query):
		panic(at(query).unsupported("ORDER BY or LIMIT in a recursive CTE"))
	}
	defer s.enter(at(query))()
	return s.with(query).recursive(definition, op)
}

// namesTable reports whether a name is used as a table in node, and not hidden by a WITH there.
func namesTable(node syntax.Node, name string) bool {
	found := false
	syntax.Walk(node, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Table:
			found = found || slices.Equal(node.Parts, []string{name})
		case *syntax.Query:
			return !slices.ContainsFunc(node.With, func(c syntax.CTE) bool { return c.Name.Name == name })
		}
		return !found
	})
	return found
}

// recursive binds a recursive CTE. The types of the step depend on those of the
// previous round, so it is bound again until they stop growing.
func (s *scope) recursive(definition syntax.CTE, op *syntax.SetOperation) relation {
	s.use(matrix.Recursion, definition.Name.Name, at(definition.Name))
	first := s.body(op.Inputs[0]).listedAs(definition)
	names := namesOf(first.fields)
	anchors := []branch{branchByPosition(at(op), first, len(names))}
	var steps []syntax.Body
	for _, input := range op.Inputs[1:] {
		if namesTable(input, definition.Name.Name) {
			steps = append(steps, input)
		} else {
			anchors = append(anchors, branchByPosition(at(input), s.body(input), len(names)))
		}
	}
	s.recursions++
	node := &plan.Recursive{ID: s.recursions}
	inner := s.define(definition.Name.Name, func(bool) relation {
		return relationOf(&plan.Previous{ID: node.ID, Output: s.fresh(node.Output)})
	})
	for types := each(commonTypes(anchors), atFullSize); ; {
		node.Anchor = s.union(names, types, anchors)
		node.Output = s.fresh(node.Anchor.Columns())
		branches := each(steps, func(step syntax.Body) branch { return branchByPosition(at(step), inner.body(step), len(names)) })
		for _, step := range branches {
			step.widen(types, step.values)
		}
		if types = each(types, atFullSize); slices.Equal(types, plan.Types(node.Output)) {
			if node.Step = s.union(names, types, branches); !readsPreviousRound(node.Step) {
				panic(at(op).invalid("recursive CTE %s names itself only where it is never read", definition.Name.Name))
			}
			return relationOf(node)
		}
	}
}

// atFullSize leaves room for values that grow from round to round.
func atFullSize(t vector.Type) vector.Type {
	switch t.Kind {
	case vector.Number:
		return vector.NumberType(vector.MaxPrecision, int(t.Scale))
	case vector.Varchar:
		return vector.VarcharType
	case vector.Binary:
		return vector.BinaryType
	default:
		return t
	}
}

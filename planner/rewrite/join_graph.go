package rewrite

import (
	"math"
	"math/bits"
	"slices"

	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/planner/plan"
)

// maxLeaves is the most inputs that are ordered together. A larger join is ordered in parts.
const maxLeaves = 64

// leafSet is a set of a graph's leaves, a bit for each.
type leafSet uint64

func (s leafSet) contains(other leafSet) bool { return s&other == other }

func (s leafSet) first() int { return bits.TrailingZeros64(uint64(s)) }

// joinGraph is a tree of inner joins, taken apart so that it can be put together in any order.
type joinGraph struct {
	leaves    []plan.Node
	estimates []estimate
	leafOf    map[expr.ColumnID]leafSet
	// originals has the column behind each that a projection within the tree renames.
	originals map[expr.ColumnID]expr.Expr
	classes   []*equalColumns
	tests     []joinTest
}

// equalColumns are columns that = makes all equal, so that any two can be joined.
type equalColumns struct {
	columns []expr.Column
	leaves  leafSet
	// owners are the leaves in which the column is a declared key.
	owners leafSet
	// values is the guessed number of values that they can take.
	values float64
}

// joinTest is any other predicate of a graph.
type joinTest struct {
	predicate expr.Expr
	// needs are the leaves that must have been joined before it is evaluated.
	needs leafSet
	// If it is an equality that can be a join key, left and right are what each operand needs.
	left, right leafSet
}

func newJoinGraph(root *plan.Join) *joinGraph {
	g := &joinGraph{leafOf: map[expr.ColumnID]leafSet{}, originals: map[expr.ColumnID]expr.Expr{}}
	g.add(root, maxLeaves)
	for _, class := range g.classes {
		g.measure(class)
	}
	return g
}

// add takes in a subtree, making leaves until the graph has at most room of them.
func (g *joinGraph) add(node plan.Node, room int) leafSet {
	switch n := node.(type) {
	case *plan.Join:
		if isReorderable(n) && len(g.leaves)+2 <= room {
			leaves := g.add(n.Left, room-1)
			leaves |= g.add(n.Right, room)
			for _, p := range expr.Conjuncts(n.Condition) {
				g.addPredicate(expr.Substitute(p, g.originals), leaves)
			}
			return leaves
		}
	case *plan.Project:
		if join, ok := n.Input.(*plan.Join); ok && isReorderable(join) && every(exprsOf(n), isColumn) {
			leaves := g.add(join, room)
			for _, item := range n.Items {
				g.originals[item.Column.ID] = expr.Substitute(item.Expr, g.originals)
			}
			return leaves
		}
	}
	leaf, set := orderJoins(node), leafSet(1)<<len(g.leaves)
	g.leaves, g.estimates = append(g.leaves, leaf), append(g.estimates, estimateOf(leaf))
	for _, column := range leaf.Columns() {
		g.leafOf[column.ID] = set
	}
	return set
}

func isReorderable(n *plan.Join) bool {
	return n.Kind == plan.InnerJoin && (n.Condition == nil || !isVolatile(n.Condition))
}

// addPredicate takes in a predicate of the join of the given leaves.
func (g *joinGraph) addPredicate(p expr.Expr, joined leafSet) {
	equality, isEquality := asEquality(p)
	if left, right, ok := equatedColumns(p); ok && equality.Op == expr.Eq && g.leafOf[left.ID] != g.leafOf[right.ID] {
		g.equate(left, right)
		return
	}
	test := joinTest{predicate: p, needs: g.needsOf(p)}
	if isEquality {
		if left, right := g.needsOf(equality.Left), g.needsOf(equality.Right); left != 0 && right != 0 && left&right == 0 {
			test.left, test.right = left, right
		}
	}
	if test.needs == 0 || test.left == 0 && canFail(p) {
		test.needs = joined
	}
	g.tests = append(g.tests, test)
}

// needsOf returns the leaves that e reads. If it can fail it also needs all that
// the predicates so far tie to those, since they may guard it.
func (g *joinGraph) needsOf(e expr.Expr) (needs leafSet) {
	for _, column := range expr.Columns(e) {
		needs |= g.leafOf[column.ID]
	}
	if !canFail(e) {
		return needs
	}
	ties := slices.Concat(
		mapped(g.classes, func(class *equalColumns) leafSet { return class.leaves }),
		mapped(g.tests, func(test joinTest) leafSet { return test.needs }))
	for before := leafSet(0); before != needs; {
		before = needs
		for _, tie := range ties {
			if tie&needs != 0 {
				needs |= tie
			}
		}
	}
	return needs
}

// equate puts two columns, and all that are equal to either, in one class.
func (g *joinGraph) equate(left, right expr.Column) {
	merged := &equalColumns{leaves: g.leafOf[left.ID] | g.leafOf[right.ID]}
	g.classes = slices.DeleteFunc(g.classes, func(class *equalColumns) bool {
		if plan.Position(class.columns, left.ID) < 0 && plan.Position(class.columns, right.ID) < 0 {
			return false
		}
		merged.columns, merged.leaves = append(merged.columns, class.columns...), merged.leaves|class.leaves
		return true
	})
	merged.columns = distinctColumns(merged.columns, []expr.Column{left, right})
	g.classes = append(g.classes, merged)
}

// measure takes a class to range over a declared key among its columns, or else over its smallest table.
func (g *joinGraph) measure(class *equalColumns) {
	smallest, declared := math.Inf(1), 0.0
	for _, column := range class.columns {
		leaf := g.leafOf[column.ID].first()
		smallest = min(smallest, g.estimates[leaf].unfiltered)
		if isLikelyUnique(g.leaves[leaf], column) {
			class.owners |= 1 << leaf
			declared = max(declared, g.estimates[leaf].unfiltered)
		}
	}
	class.values = max(smallest, declared)
}

// membersIn returns the columns of a class that belong to the given leaves.
func (g *joinGraph) membersIn(class *equalColumns, leaves leafSet) []expr.Column {
	return selected(class.columns, func(column expr.Column) bool { return leaves.contains(g.leafOf[column.ID]) })
}

// appliesAt reports whether the join of left and right is the first at which the test can be evaluated.
func (t joinTest) appliesAt(left, right leafSet) bool {
	return (left | right).contains(t.needs) && !left.contains(t.needs) && !right.contains(t.needs)
}

// isKeyOf reports whether the test is an equality between left and right.
func (t joinTest) isKeyOf(left, right leafSet) bool {
	return t.left != 0 && (left.contains(t.left) && right.contains(t.right) || left.contains(t.right) && right.contains(t.left))
}

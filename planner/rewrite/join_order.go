package rewrite

import (
	"cmp"
	"math"
	"slices"

	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/planner/plan"
)

// maxExhaustiveLeaves is the largest join for which every order is tried.
const maxExhaustiveLeaves = 9

// orderJoins reorders each tree of inner joins to keep the intermediate results
// small. Their size is the cost of a one-off query, of the state that a dynamic
// table stores, and of passing a change through it.
func orderJoins(node plan.Node) plan.Node {
	root, ok := node.(*plan.Join)
	if !ok || !isReorderable(root) {
		return mapInputs(node, orderJoins)
	}
	g := newJoinGraph(root)
	trees := make([]*joinTree, len(g.leaves))
	for i := range trees {
		trees[i] = &joinTree{leaves: 1 << i, rows: g.estimates[i].rows}
	}
	search := g.searchGreedily
	if len(trees) <= maxExhaustiveLeaves {
		search = g.searchExhaustively
	}
	columns := root.Columns()
	originals := mapped(columns, func(c expr.Column) expr.Column { return expr.Substitute(c, g.originals).(expr.Column) })
	return renamed(g.build(search(trees)), originals, columns)
}

// joinTree is one order in which to join some leaves.
type joinTree struct {
	leaves      leafSet
	left, right *joinTree
	rows        float64
	// cost is the sum of the rows of its joins.
	cost float64
	// keyless counts its joins that have no key. An estimate may be far out, so
	// no gain in cost is worth one more of those.
	keyless int
}

func (t joinTree) isBetterThan(other *joinTree) bool {
	return other == nil || t.keyless < other.keyless || t.keyless == other.keyless && t.cost < other.cost
}

// searchExhaustively finds the best tree for each set of leaves, from those of its subsets.
func (g *joinGraph) searchExhaustively(leaves []*joinTree) *joinTree {
	best := make([]*joinTree, 1<<len(leaves))
	for _, leaf := range leaves {
		best[leaf.leaves] = leaf
	}
	for set := range best {
		for right := (set - 1) & set; right > set^right; right = (right - 1) & set {
			if tree := g.join(best[set^right], best[right]); tree.isBetterThan(best[set]) {
				best[set] = new(tree)
			}
		}
	}
	return best[len(best)-1]
}

// searchGreedily joins the two trees with the smallest result until one is left.
func (g *joinGraph) searchGreedily(trees []*joinTree) *joinTree {
	var candidates []joinTree
	for i, left := range trees {
		for _, right := range trees[i+1:] {
			candidates = append(candidates, g.join(left, right))
		}
	}
	for len(trees) > 1 {
		best := slices.MinFunc(candidates, func(a, b joinTree) int {
			return cmp.Or(cmp.Compare(a.keyless-a.left.keyless-a.right.keyless, b.keyless-b.left.keyless-b.right.keyless), cmp.Compare(a.rows, b.rows))
		})
		candidates = slices.DeleteFunc(candidates, func(t joinTree) bool { return t.leaves&best.leaves != 0 })
		trees = slices.DeleteFunc(trees, func(t *joinTree) bool { return t.leaves&best.leaves != 0 })
		for _, other := range trees {
			candidates = append(candidates, g.join(&best, other))
		}
		trees = append(trees, &best)
	}
	return trees[0]
}

// join estimates the join of two trees.
func (g *joinGraph) join(left, right *joinTree) joinTree {
	values, keyed := g.keyValues(left.leaves, right.leaves)
	rows := left.rows * right.rows / values
	for _, test := range g.tests {
		switch {
		case !test.appliesAt(left.leaves, right.leaves):
		case test.isKeyOf(left.leaves, right.leaves) && !keyed:
			keyed = true
			rows /= min(g.smallest(test.left), g.smallest(test.right))
		default:
			rows *= shareOf(test.predicate)
		}
	}
	rows = max(rows, 1)
	tree := joinTree{left.leaves | right.leaves, left, right, rows, left.cost + right.cost + rows, left.keyless + right.keyless}
	if !keyed {
		tree.keyless++
	}
	return tree
}

// keyValues guesses how many values the classes between two sets of leaves take
// together. If one table on each side has them all they are a composite key, which
// has no more values than the smaller table has rows.
func (g *joinGraph) keyValues(left, right leafSet) (values float64, keyed bool) {
	values, holders := 1.0, left|right
	for _, class := range g.classes {
		if class.leaves&left != 0 && class.leaves&right != 0 {
			own := class.values
			if class.owners != 0 && class.owners&(left|right) == 0 {
				// Two references to one key pair many with many, whatever the sizes say: they may all be guesses.
				own = max(1, own/rowsPerGroup)
			}
			product := values * own
			if holders &= class.leaves; keyed && holders&left != 0 && holders&right != 0 {
				product = max(values, own, min(product, g.smallest(holders)))
			}
			values, keyed = product, true
		}
	}
	return values, keyed
}

// smallest returns the unfiltered rows of the smallest of some leaves.
func (g *joinGraph) smallest(leaves leafSet) float64 {
	rows := math.Inf(1)
	for ; leaves != 0; leaves &= leaves - 1 {
		rows = min(rows, g.estimates[leaves.first()].unfiltered)
	}
	return rows
}

// build returns the plan of a tree. Its columns of each class are all equal.
func (g *joinGraph) build(tree *joinTree) plan.Node {
	var predicates []expr.Expr
	if tree.left == nil {
		for _, class := range g.classes {
			members := g.membersIn(class, tree.leaves)
			for i := 1; i < len(members); i++ {
				predicates = append(predicates, equate(plan.JoinKey{Left: members[0], Right: members[i]}))
			}
		}
		for _, test := range g.tests {
			if test.needs == tree.leaves {
				predicates = append(predicates, test.predicate)
			}
		}
		return filtered(g.leaves[tree.leaves.first()], predicates)
	}
	for _, class := range g.classes {
		left, right := g.membersIn(class, tree.left.leaves), g.membersIn(class, tree.right.leaves)
		if len(left) > 0 && len(right) > 0 {
			predicates = append(predicates, equate(plan.JoinKey{Left: left[0], Right: right[0]}))
		}
	}
	for _, test := range g.tests {
		if test.appliesAt(tree.left.leaves, tree.right.leaves) {
			predicates = append(predicates, test.predicate)
		}
	}
	return withCondition(&plan.Join{Left: g.build(tree.left), Right: g.build(tree.right)}, predicates)
}

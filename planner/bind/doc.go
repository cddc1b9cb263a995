// Package bind turns a syntax tree into a typed plan. It is implementation, not supported API.
//
// A relation is a plan node with the fields by which SQL names its columns. A
// scope is what an expression can see: the fields of its FROM clause, the
// aliases of its select list, and the scope of the query around it.
//
// A SELECT is bound in two steps. First every expression is bound over the
// columns of FROM, and an aggregate, window function or subquery in it leaves
// only a column that stands for its result. Then the plan is built clause by
// clause, and each such column is computed just before its first use. So an
// expression means the same in every clause, and two are merged only when their
// bound trees are equal, never because their text is alike.
//
// A pipeline does that building. Errors travel as a panic of type failure, which
// the entry points recover.
//
// Join conditions stay predicates and subqueries become dependent joins.
// Making those efficient is the job of package rewrite.
package bind

// Package planner turns a syntax tree into an executable plan. It is
// implementation, not supported API.
//
// Planning has two steps. Package bind resolves names and types and lowers SQL
// onto the few nodes of package plan. Package rewrite then removes dependent
// joins, pushes filters down, orders joins and prunes columns. Package matrix
// judges the constructs that binding met, to choose a refresh mode.
//
// Every decision is made here: the operators never see SQL.
package planner

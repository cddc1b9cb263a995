// Package rewrite turns a bound plan into an executable and efficient one. It is
// implementation, not supported API.
//
// Every rewrite keeps the plan's rows, whatever the data. None relies on a declared
// key, since nothing enforces those: they serve estimates only. An expression that
// can fail never comes to see a row that the predicates and joins before it would
// have dropped. The one exception is a join key, which is computed for rows that
// turn out to have no match.
//
// A plan is a function of the query and of the statistics in its scans, and of
// nothing else. So pinning those pins the plan, as stored state needs.
package rewrite

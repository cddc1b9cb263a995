// Package reduce computes aggregate functions, for GROUP BY and for window frames.
// It is implementation, not supported API.
//
// Functions are classed by how a row is taken back out of them. An invertible
// one, such as SUM, keeps a small running state in an Accumulator, and takes a
// row out by adding it with a negative weight. Its arithmetic is exact, so its
// result never depends on the order or the history of the rows. The others need
// the group's values in order: Collect reads them all, and a Percentile two.
//
// Where those values are kept is the business of package incremental.
package reduce

// Package vector holds SQL types and the columnar form that values travel in.
//
// A Vector is one column of values of one Type. A Batch is some rows: a vector
// for each column, and a weight for each row. Weight n means n copies of the
// row, and a negative weight takes copies away.
//
// Whoever makes a vector or batch may change it until it is handed on. From then
// on it is immutable, so anyone may keep it, slice it or share it between
// goroutines without copying.
//
// Keys are rows encoded as bytes that sort as the rows do, and that decode back
// to them. What values mean, such as how they add, cast or print, lives in expr.
package vector

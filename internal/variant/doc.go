// Package variant is the binary form of VARIANT, OBJECT and ARRAY values.
//
// A Value is a Go string: one byte for its Kind, then its payload. An array or
// object holds a table of offsets and then its members, each a Value itself,
// with an object's keys in sorted order. So following a path takes a lookup or
// a binary search a step, and yields a substring without copying.
//
// The form is canonical: the same value of the same kind always has the same
// bytes, however it was spelled or built. AppendKey goes further, and orders and
// equates values as SQL does, across kinds.
//
// The empty Value, Absent, is SQL NULL: a path that leads nowhere, or a hole in
// an array. JSON's null is a value of its own, Null.
//
// The form is stored in tables, so it must never change. Casts live in expr.
package variant

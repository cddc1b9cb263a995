// Package parquet reads and writes Parquet files as vectors.
//
// It uses arrow-go for pages, encodings and compression, and none of its Arrow
// arrays, which would double both the copying and the time to build. A leaf is a
// column as Parquet stores it; a field is a column of the table, which is either one
// leaf, or a tree of them that is read as an OBJECT or an ARRAY.
package parquet

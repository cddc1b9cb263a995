// Package catalog holds the definitions of a database's objects.
//
// An Object has an ID that survives renames and is never given out again, a
// parent (a schema's is its database), and a name that is unique among its
// parent's objects of one namespace. Columns have stable ids too. Queries and
// expressions are kept as SQL text, with the Context that gives the text its meaning.
//
// A Snapshot is all the objects at one version. Neither it nor any object in it
// ever changes: an Edit makes the next snapshot, and Catalog.Commit publishes
// that together with the storage commit that saves it.
//
// A new kind of object needs a line in kinds, and a field of Object for its definition.
// Rows and refresh progress live in storage, and the rules of DDL in statement.
package catalog

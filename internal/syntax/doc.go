// Package syntax reads Snowflake's SQL: text to tokens to a syntax tree, and back.
//
// A script is text holding any number of statements; a [Splitter] cuts it up as
// it arrives. [Parse] turns one statement into a tree, and [Format] prints a
// query or an expression as SQL that parses to the same tree.
//
// The tree says what was written and nothing about what it means: names are
// bound and types are checked in package planner. Spellings of one thing share
// one node, so x::INT and CAST(x AS INT) are both a [Cast]. Unquoted names are
// already in upper case. A tree is never changed once it is returned, and its
// height is bounded, so that walking it by recursion is safe.
//
// Whatever could change a result is either in the tree or an error of kind
// [sqlerr.Unsupported] that names it.
package syntax

// Package borrowed lends go-mysql-server's scalar functions to our library, as its long tail.
//
// Only the functions of an allow-list are lent: those whose name has no other
// meaning in Snowflake, whose result depends on their arguments alone, and which
// a test has checked. Our rules cast the arguments to the types in the list first,
// so MySQL's lenient conversions never apply.
package borrowed

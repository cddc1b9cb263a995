package syntax

import "github.com/dyntab/dyntab/internal/sqlerr"

var errNotImplemented = sqlerr.New(sqlerr.Internal, "not implemented")

// Parse parses one statement, which may end in a semicolon.
func Parse(text string) (Statement, error) { return nil, errNotImplemented }

// ParseQuery parses a query, such as the Text of a Query.
func ParseQuery(text string) (*Query, error) { return nil, errNotImplemented }

// ParseExpr parses an expression, such as the Text of a Fragment.
func ParseExpr(text string) (Expr, error) { return nil, errNotImplemented }

// ParseName parses a dotted name, such as the argument of IDENTIFIER or GET_DDL.
func ParseName(text string) (Name, error) { return Name{}, errNotImplemented }

// Format prints an Expr, a *Query or a TableRef as SQL.
func Format(node Node) string { panic(errNotImplemented) }

// QuoteName spells a dotted name as SQL, with quotes around the parts that need them.
func QuoteName(parts ...string) string { panic(errNotImplemented) }

// QuoteString spells s as a string literal.
func QuoteString(s string) string { panic(errNotImplemented) }

// Walk calls visit for node and, unless that returns false, walks each Expr, *Query, Body and TableRef in it.
func Walk(node Node, visit func(Node) bool) { panic(errNotImplemented) }

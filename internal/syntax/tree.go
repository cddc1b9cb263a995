package syntax

import (
	"strings"

	"github.com/dyntab/dyntab/internal/sqlerr"
)

// Node is any part of a syntax tree.
type Node interface {
	// Pos is where the node starts, or for an operator, where the operator is.
	Pos() sqlerr.Position
}

// Place is the position of a node. Every node embeds one.
type Place sqlerr.Position

// Pos implements Node.
func (p Place) Pos() sqlerr.Position { return sqlerr.Position(p) }

// Ident is an identifier: in upper case, unless it was quoted.
type Ident struct {
	Place
	Name string
}

// Name is a dotted name of an object or a column. The zero Name means that none was given.
type Name struct {
	Place
	// Parts are outermost first. The missing schema of db..t is filled in as PUBLIC.
	Parts []string
	// Dynamic, set in place of Parts, is the *Variable or *Parameter in
	// IDENTIFIER(...). Pass its value to ParseName. The parser has already done
	// that for IDENTIFIER('literal').
	Dynamic Expr
	// Signature has the argument types after the name of a routine. It is nil if there are no parentheses.
	Signature []TypeName
}

// IsZero reports whether no name was given.
func (n Name) IsZero() bool { return len(n.Parts) == 0 && n.Dynamic == nil }

// Last returns the innermost part of the name, or "" if it has none.
func (n Name) Last() string {
	if len(n.Parts) == 0 {
		return ""
	}
	return n.Parts[len(n.Parts)-1]
}

// String joins the parts with dots and no quotes, for messages.
func (n Name) String() string { return strings.Join(n.Parts, ".") }

// TypeName is a type as written, such as NUMBER(10, 2). Names of several words
// are reduced to one: DOUBLE PRECISION is DOUBLE, CHARACTER VARYING is VARCHAR,
// and TIMESTAMP WITH TIME ZONE is TIMESTAMP_TZ.
type TypeName struct {
	Place
	Name string
	Args []int
}

// Fragment is an expression with its source text, which is how definitions
// store it. ParseExpr reads the text back.
type Fragment struct {
	Expr Expr
	Text string
}

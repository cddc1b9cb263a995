package syntax

import "strings"

type tokenKind uint8

// The kinds of token, with what token.text holds.
const (
	endToken      tokenKind = iota
	badToken                // why the text here cannot be read
	wordToken               // a keyword or unquoted name, in upper case
	quotedToken             // a quoted name, without its quotes
	stringToken             // the value
	binaryToken             // the bytes
	numberToken             // the digits as written
	variableToken           // what follows the dollar sign, in upper case
	locationToken           // @stage/path or file://path, as written
	symbolToken             // an operator or punctuation
)

type token struct {
	text         string
	start, end   int32 // byte offsets in the source
	line, column int32
	closer       int32 // for "(", the index of the matching ")", or else 0
	kind         tokenKind
}

func (t *token) place() Place { return Place{Line: int(t.line), Column: int(t.column)} }

// is reports whether t is the given keyword or symbol.
func (t *token) is(text string) bool {
	return t.text == text && (t.kind == wordToken || t.kind == symbolToken)
}

// in reports whether t is one of the keywords or symbols of set.
func (t *token) in(set wordSet) bool {
	return (t.kind == wordToken || t.kind == symbolToken) && set[t.text]
}

// isName reports whether t can stand as an identifier.
func (t *token) isName() bool {
	return t.kind == quotedToken || t.kind == wordToken && !reserved[t.text]
}

type wordSet map[string]bool

func words(list string) wordSet {
	set := wordSet{}
	for word := range strings.FieldsSeq(list) {
		set[word] = true
	}
	return set
}

// reserved words are names only when quoted. Snowflake reserves a few more,
// which this grammar has no need to refuse.
var reserved = words(`ALL ALTER AND ANY AS BETWEEN BY CASE CHECK COLUMN CONNECT CREATE DELETE DISTINCT
	DROP ELSE EXCEPT EXISTS FALSE FOR FROM GRANT GROUP HAVING ILIKE IN INSERT INTERSECT INTO IS LIKE MINUS NOT
	NULL ON OR ORDER QUALIFY REGEXP REVOKE RLIKE SELECT SET TABLE THEN TRUE UNION UNIQUE UPDATE VALUES
	WHEN WHERE WITH`)

// joinWords may name a column, but after a table they continue the FROM clause and are no alias.
var joinWords = words(`ASOF CROSS FULL INNER JOIN LATERAL LEFT NATURAL RIGHT USING OUTER`)

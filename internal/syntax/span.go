package syntax

import (
	"iter"
	"maps"
	"slices"
	"strings"
)

// Class is what a piece of SQL text looks like, to an editor.
type Class uint8

// The classes. A string, name or comment that is not closed yet has the class that it will have.
const (
	PlainClass Class = iota
	KeywordClass
	NameClass
	LiteralClass
	CommentClass
)

// unreservedKeywords are the common keywords that can also be names.
var unreservedKeywords = words(`ADD ADVANCE ASC BACKFILL BEGIN CAST CLOCK CLONE CLUSTER COMMIT COPY CROSS CUBE CURRENT
	DATABASE DEFAULT DESC DESCRIBE DOWNSTREAM DYNAMIC END ESCAPE EXCLUDE EXPLAIN FETCH FIRST FOLLOWING FULL GROUPING IF IGNORE
	IMMUTABLE INNER INTERVAL JOIN KEY LAST LATERAL LEFT LIMIT MATCHED MERGE NATURAL NULLS OFFSET ONLY OUTER OVER OVERWRITE
	PARTITION PIVOT PRECEDING PRIMARY RANGE RECURSIVE REFRESH REFRESH_MODE RENAME REPLACE RESUME RIGHT ROLLBACK ROLLUP ROW
	ROWS SCHEMA SETS SHOW SUSPEND TABLES TARGET_LAG TEMPORARY TOP TRANSIENT TRUNCATE UNBOUNDED UNPIVOT USE USING VIEW
	WAREHOUSE WINDOW WITHIN`)

// Keywords returns the common keywords, in order.
func Keywords() []string {
	all := slices.AppendSeq(slices.Collect(maps.Keys(reserved)), maps.Keys(unreservedKeywords))
	slices.Sort(all)
	return all
}

// Spans cuts any text, valid or not, into pieces that add up to it.
func Spans(text string) iter.Seq2[Class, string] {
	return func(yield func(Class, string) bool) {
		l := lexer{source: text}
		var previous token
		for {
			t := l.next()
			gap, class := text[previous.end:t.start], CommentClass
			if strings.TrimFunc(gap, isBlank) == "" {
				class = PlainClass
			}
			if gap != "" && !yield(class, gap) || t.kind == endToken {
				return
			}
			if written := text[t.start:t.end]; !yield(classOf(&t, &previous, written), written) {
				return
			}
			previous = t
		}
	}
}

func classOf(t, previous *token, written string) Class {
	switch {
	case isKeyword(t, previous):
		return KeywordClass
	case t.kind == symbolToken:
		return PlainClass
	case t.kind == wordToken, t.kind == variableToken, written[0] == '"', written[0] == '`':
		return NameClass
	case written[0] == '/':
		return CommentClass
	}
	return LiteralClass
}

func isKeyword(t, previous *token) bool {
	return (t.in(reserved) || t.in(unreservedKeywords)) && !previous.is(".") && !previous.is(":")
}

package syntax

import (
	"bytes"
	"strings"
	"unicode/utf8"
)

const indentStep = 2

// layout prints ranges of tokens. A range stays on one line if it fits, and else breaks at its loosest joints.
type layout struct {
	*marks
	width int
	// comments holds those before each token.
	comments [][]comment

	out []byte
	// indent is that of the current line. If fresh, the next token starts a line, at nextIndent.
	indent, nextIndent int
	fresh              bool
}

type comment struct {
	text string
	// startsLine and endsLine say whether a line break came before it and after it.
	startsLine, endsLine bool
}

func newLayout(source string, statement Statement, width int) *layout {
	l := &layout{marks: newMarks(source, statement), width: width}
	l.comments = make([][]comment, len(l.tokens))
	for i := 1; i < len(l.tokens)-1; i++ {
		if l.has(i, frozenRole) {
			continue
		}
		at := i
		if l.tokens[i].is(",") && i+2 < len(l.tokens) { // A comma stays with the item before it.
			at++
		}
		l.comments[at] = append(l.comments[at], commentsIn(l.gap(i))...)
	}
	return l
}

func commentsIn(gap string) (comments []comment) {
	for {
		rest := strings.TrimLeftFunc(gap, isBlank)
		broken := strings.ContainsAny(gap[:len(gap)-len(rest)], "\r\n")
		if len(comments) > 0 {
			comments[len(comments)-1].endsLine = broken
		}
		if rest == "" {
			return comments
		}
		length := strings.IndexAny(rest, "\r\n")
		if strings.HasPrefix(rest, "/*") {
			length = strings.Index(rest[2:], "*/") + len("/**/")
		}
		comments, gap = append(comments, comment{text: rest[:length], startsLine: broken}), rest[length:]
	}
}

func (l *layout) statement() string {
	end := len(l.tokens) - 1
	l.clauses(0, end, 0)
	if l.commented(end) {
		return string(l.out) + l.gap(end)
	}
	return string(l.out)
}

// clauses puts each clause on a line of its own.
func (l *layout) clauses(from, to, indent int) {
	l.split(from, to, func(i int) bool { return l.has(i, clauseRole) }, indent, func(from, to int) { l.clause(from, to, indent) })
}

var (
	listClauses    = words("GROUP ORDER SELECT SET VALUES")
	headingEndings = words("ALL BY DISTINCT")
)

func (l *layout) clause(from, to, indent int) {
	isJoin := func(i int) bool { return l.has(i, joinRole) }
	isOption := func(i int) bool { return l.has(i, optionRole) }
	switch first := &l.tokens[from]; {
	case l.contains(from, to, isJoin):
		l.split(from, to, isJoin, indent, func(from, to int) { l.phrase(from, to, indent+indentStep) })
	case l.fits(from, to):
		l.flat(from, to)
	case first.is("CREATE"):
		l.split(from, to, isOption, indent+indentStep, l.sequence)
	case first.is("WITH"):
		l.split(from, to, l.followsComma, indent, l.sequence)
	case first.in(listClauses) && l.contains(from, to, l.followsComma):
		body := from + 1
		for l.tokens[body].in(headingEndings) {
			body++
		}
		l.flat(from, body)
		l.list(body, to, indent+indentStep)
	default:
		l.phrase(from, to, indent+indentStep)
	}
}

// list starts a line for each item.
func (l *layout) list(from, to, indent int) {
	l.breakLine(indent)
	l.split(from, to, l.followsComma, indent, func(from, to int) { l.phrase(from, to, indent+indentStep) })
}

func (l *layout) followsComma(i int) bool { return l.tokens[i-1].is(",") }

// phrase prints an expression with any words around it. Further lines get the indent.
func (l *layout) phrase(from, to, indent int) {
	if l.fits(from, to) {
		l.flat(from, to)
		return
	}
	isOr := func(i int) bool { return l.tokens[i].is("OR") && l.isKeyword(i) }
	isAnd := func(i int) bool { return l.tokens[i].is("AND") && l.isKeyword(i) && !l.endsBetween(from, i) }
	for _, joint := range []func(int) bool{l.followsComma, isOr, isAnd} {
		if l.contains(from, to, joint) {
			l.split(from, to, joint, indent, func(from, to int) { l.phrase(from, to, indent+indentStep) })
			return
		}
	}
	l.sequence(from, to)
}

// endsBetween reports whether an AND belongs to a BETWEEN.
func (l *layout) endsBetween(from, and int) (open bool) {
	for i := from; i < and; i = l.skip(i) {
		open = l.tokens[i].is("BETWEEN") || open && !l.tokens[i].is("AND")
	}
	return open
}

// sequence prints tokens in a row, and opens up each parenthesis or CASE that does not fit.
func (l *layout) sequence(from, to int) {
	for i := from; i < to; i = l.skip(i) {
		end := l.skip(i)
		if end <= i+2 || l.has(i+1, frozenRole) || l.fits(i, end) {
			l.flat(i, end)
			continue
		}
		l.token(i)
		outer, inner := l.indent, l.indent+indentStep
		switch {
		case l.tokens[i].is("CASE"):
			isBranch := func(i int) bool { return l.tokens[i].is("WHEN") || l.tokens[i].is("ELSE") }
			if isBranch(i + 1) {
				l.breakLine(inner)
			}
			l.split(i+1, end-1, isBranch, inner, func(from, to int) { l.phrase(from, to, inner+indentStep) })
		case l.opensQuery(i), l.tokens[i-min(i, 1)].is("OVER"):
			l.breakLine(inner)
			l.clauses(i+1, end-1, inner)
		default:
			l.list(i+1, end-1, inner)
		}
		l.breakLine(outer)
		l.token(end - 1)
	}
}

// skip returns the index after a token, or after the whole bracket or CASE that it opens.
func (l *layout) skip(i int) int {
	closer := ""
	switch t := &l.tokens[i]; {
	case t.closer > 0:
		return int(t.closer) + 1
	case t.is("["):
		closer = "]"
	case t.is("{"):
		closer = "}"
	case t.is("CASE") && l.isKeyword(i):
		closer = "END"
	default:
		return i + 1
	}
	for j := i + 1; j < len(l.tokens)-1; j = l.skip(j) {
		if l.tokens[j].is(closer) && (closer != "END" || l.isKeyword(j)) {
			return j + 1
		}
	}
	return i + 1
}

// nextJoint returns the first token after from that matches, outside any bracket or frozen text, or else to.
func (l *layout) nextJoint(from, to int, matches func(int) bool) int {
	for i := l.skip(from); i < to; i = l.skip(i) {
		if !l.has(i, frozenRole) && matches(i) {
			return i
		}
	}
	return to
}

func (l *layout) contains(from, to int, joint func(int) bool) bool {
	return l.nextJoint(from, to, joint) < to
}

// split prints the parts of a range with a line break at each joint.
func (l *layout) split(from, to int, joint func(int) bool, indent int, part func(from, to int)) {
	for from < to {
		end := l.nextJoint(from, to, joint)
		part(from, end)
		if from = end; from < to {
			l.breakLine(indent)
		}
	}
}

// fits reports whether a range can go on the current line. A subquery or a comment that needs a line never can.
func (l *layout) fits(from, to int) bool {
	column := l.nextIndent
	if !l.fresh {
		column = utf8.RuneCount(l.out[bytes.LastIndexByte(l.out, '\n')+1:]) + 1
	}
	for i := from; i < to && column <= l.width; i++ {
		column += utf8.RuneCountInString(l.spelling(i))
		if i == from {
			continue
		}
		column += len(l.separator(i))
		for _, c := range l.comments[i] {
			if column += len(c.text) + 1; c.startsLine || c.endsLine {
				return false
			}
		}
		if l.opensQuery(i-1) && !l.has(i, frozenRole) {
			return false
		}
	}
	return column <= l.width
}

func (l *layout) flat(from, to int) {
	for i := from; i < to; i++ {
		l.token(i)
	}
}

func (l *layout) breakLine(indent int) { l.fresh, l.nextIndent = true, indent }

// token prints a token and the comments before it.
func (l *layout) token(i int) {
	separator, indent := "", l.indent+indentStep
	if i > 0 {
		separator = l.separator(i)
	}
	if l.fresh {
		indent = l.nextIndent
	}
	for _, c := range l.comments[i] {
		if c.startsLine {
			l.breakLine(indent)
		}
		if l.fresh && !c.startsLine && c.endsLine && c == l.comments[i][0] {
			l.out = append(append(l.out, ' '), c.text...) // It is about the line that is ending.
		} else {
			l.write(" ", c.text)
		}
		if separator = " "; c.endsLine {
			l.breakLine(indent)
		}
	}
	l.write(separator, l.spelling(i))
}

func (l *layout) write(separator, text string) {
	if l.fresh {
		l.fresh, l.indent = false, l.nextIndent
		separator = "\n" + strings.Repeat(" ", l.indent)
	}
	l.out = append(append(l.out, separator...), text...)
}

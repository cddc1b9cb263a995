package syntax

var (
	// blockBearers start the statements that may hold a block without quotes.
	blockBearers = words("BEGIN DECLARE CREATE ALTER")
	// bodyOwners are the objects whose AS a block may follow.
	bodyOwners = words("PROCEDURE FUNCTION TASK")
	// stepLeaders are the words that a step may follow.
	stepLeaders = words("BEGIN DECLARE THEN ELSE DO LOOP REPEAT")
	// columnFollowers show that the BEGIN or DECLARE before them names a column.
	columnFollowers = words("FROM WHEN ELSE END")
	// uncountedEnds follow the END of a construct whose start is not counted.
	uncountedEnds = words("IF FOR WHILE LOOP REPEAT")
)

// openBlocks tells the semicolons inside a scripting block from the one that ends its statement.
// It goes by keywords and does not parse, so that a block with a mistake in it still fails as a
// whole, and none of its statements is taken for one that stands alone.
type openBlocks struct {
	// keywords has each DECLARE, BEGIN and CASE that has not ended, outermost first.
	keywords []string
}

// continues takes the text since the last semicolon, and reports whether the next is inside a block.
func (b *openBlocks) continues(piece string) bool {
	l := lexer{source: piece}
	var previous token
	t, hasBody := l.next(), false
	if len(b.keywords) == 0 && !t.in(blockBearers) {
		return false
	}
	inherited := len(b.keywords)
	for first := true; t.kind != endToken; first = false {
		next := l.next()
		startsStep := first || len(b.keywords) > 0 && previous.in(stepLeaders) || hasBody && previous.is("AS")
		switch {
		case previous.is(".") || previous.is(":"):
		case t.in(bodyOwners):
			hasBody = true
		case startsStep && opensBlock(&t, &next):
			b.close("DECLARE")
			b.keywords = append(b.keywords, t.text)
		case t.is("CASE") && !previous.is("END") && len(b.keywords) > 0:
			b.keywords = append(b.keywords, t.text)
		case !t.is("END") || next.in(uncountedEnds):
		case first && !next.is("CASE"):
			b.keywords = b.keywords[:max(len(b.keywords)-1, 0)]
		case first || len(b.keywords) > inherited:
			b.close("CASE")
		}
		previous, t = t, next
	}
	return len(b.keywords) > 0
}

func opensBlock(t, next *token) bool {
	isWord := next.kind == wordToken || next.kind == quotedToken
	return (t.is("DECLARE") || t.is("BEGIN") && !next.in(transactionWords)) && isWord && !next.in(columnFollowers)
}

// close ends the innermost construct, if that keyword opened it.
func (b *openBlocks) close(keyword string) {
	if last := len(b.keywords) - 1; last >= 0 && b.keywords[last] == keyword {
		b.keywords = b.keywords[:last]
	}
}

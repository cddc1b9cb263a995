package syntax

var (
	// chatterSettings follow SET in MySQL's forms of it. Before "=", each is a session variable's name.
	chatterSettings = words("NAMES CHARACTER CHARSET SESSION GLOBAL LOCAL PERSIST TRANSACTION @ @@")
	chatterListings = words("VARIABLES STATUS WARNINGS ERRORS PROCESSLIST COLLATION CHARACTER CHARSET ENGINES PLUGINS")
	listingScopes   = words("SESSION GLOBAL LOCAL FULL")
	// chatterFunctions describe the connection, and Snowflake has none of these names.
	chatterFunctions = words("CONNECTION_ID DATABASE SCHEMA USER VERSION")
)

// IsConnectionChatter reports whether text is a statement that MySQL clients send
// about the connection rather than the data: SET NAMES, SELECT @@x, SHOW VARIABLES,
// KILL and the like. It looks at tokens only. No statement that reads a table is one.
func IsConnectionChatter(text string) bool {
	l := lexer{source: text}
	first, second := l.next(), l.next()
	switch {
	case first.is("KILL"):
		return true
	case first.is("SET"):
		third := l.next()
		// Drivers open transactions with SET AUTOCOMMIT = 0, which must not pass for a variable.
		return (second.in(chatterSettings) && !third.is("=") || second.is("AUTOCOMMIT")) && !l.finds("SELECT")
	case first.is("SHOW"):
		if second.in(listingScopes) {
			listing := l.next()
			return listing.in(chatterListings)
		}
		// With nothing after it, SHOW VARIABLES is Snowflake's, and lists the variables of SET.
		third := l.next()
		bare := third.kind == endToken || third.is(";") || third.is("->>")
		return second.in(chatterListings) && (!bare || !second.is("VARIABLES")) && !l.finds("->>")
	case first.is("SELECT"):
		third := l.next()
		about := second.is("@@") || second.is("@") || second.in(chatterFunctions) && third.is("(")
		return about && !l.finds("FROM")
	}
	return false
}

// finds reports whether keyword is among the remaining tokens.
func (l *lexer) finds(keyword string) bool {
	for t := l.next(); t.kind != endToken && t.kind != badToken; t = l.next() {
		if t.is(keyword) {
			return true
		}
	}
	return false
}

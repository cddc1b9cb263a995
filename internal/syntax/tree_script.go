package syntax

// Block is a block of Snowflake Scripting. It is a statement, and also a step of another block.
type Block struct {
	Place
	// Declarations are *LetVariable, *LetCursor, *LetResultSet and *LetException.
	Declarations []Step
	Body         []Step
	Handlers     []Handler
}

// Handler is one WHEN of a block's EXCEPTION section.
type Handler struct {
	// Exceptions may include OTHER, STATEMENT_ERROR and EXPRESSION_ERROR.
	Exceptions []Ident
	// Continue goes on after the step that failed, rather than after the block.
	Continue bool
	Body     []Step
}

// ExecuteImmediate is EXECUTE IMMEDIATE text [USING (value, ...)].
type ExecuteImmediate struct {
	Place
	Text  Expr
	Using []Expr
}

// Step is a statement of a Block. It is a pointer to a Block or to one of the types below.
type Step interface {
	Node
	step()
}

// SQL is an ordinary statement in a block, with its source text.
type SQL struct {
	Place
	Statement Statement
	Text      string
	// Into names the variables that get the one row of a SELECT or CALL.
	Into []Ident
	// Async runs it beside the block.
	Async bool
}

// LetVariable declares a variable. It has a Type, a Value or both.
type LetVariable struct {
	Ident
	Type  *TypeName
	Value Expr
}

// LetCursor declares a cursor for a Query, or else for a ResultSet.
type LetCursor struct {
	Ident
	Query     *SQL
	ResultSet Ident
}

// LetResultSet declares a result set, and fills it if it has a Query.
type LetResultSet struct {
	Ident
	Query *SQL
}

// LetException declares an exception.
type LetException struct {
	Ident
	Code    int64
	Message string
}

// Assign is name := Value. Query is set if that is a statement in parentheses, and Value too if it is a query.
type Assign struct {
	Ident
	Value Expr
	Query *SQL
}

// Choice is IF or CASE. With an Operand, a branch's condition is a value to compare it with.
type Choice struct {
	Place
	Operand  Expr
	Branches []Branch
	Else     []Step
}

// Branch is one arm of a Choice.
type Branch struct {
	Condition Expr
	Body      []Step
}

// Loop is LOOP, or WHILE if it has While, or REPEAT if it has Until.
type Loop struct {
	Place
	While, Until Expr
	LoopBody
}

// LoopBody is what every loop has. The label follows the loop's END.
type LoopBody struct {
	Body  []Step
	Label string
}

// ForRange is FOR counter IN [REVERSE] first TO last.
type ForRange struct {
	Place
	Counter     Ident
	First, Last Expr
	Reverse     bool
	LoopBody
}

// ForRows is FOR row IN a Query, or else in the cursor or result set that Source names.
type ForRows struct {
	Place
	Row, Source Ident
	Query       *SQL
	LoopBody
}

// Jump is BREAK or CONTINUE. With no Label it means the innermost loop.
type Jump struct {
	Place
	Continue bool
	Label    string
}

// Open is OPEN cursor [USING (value, ...)].
type Open struct {
	Ident
	Using []Expr
}

// Fetch is FETCH cursor INTO variable, ...
type Fetch struct {
	Ident
	Into []Ident
}

// Close is CLOSE cursor.
type Close struct {
	Ident
}

// Raise is RAISE exception. With no name it raises again what is being handled.
type Raise struct {
	Ident
}

// Return is RETURN with a Value, with TABLE of a Query or of the result set or cursor that Rows names, or alone.
type Return struct {
	Place
	Value Expr
	Query *SQL
	Rows  Ident
}

// Await is AWAIT result set. With no name it is AWAIT ALL.
type Await struct {
	Ident
}

// Cancel is CANCEL result set.
type Cancel struct {
	Ident
}

// Pass is the step NULL, which does nothing.
type Pass struct {
	Place
}

func (*Block) statement()            {}
func (*ExecuteImmediate) statement() {}

func (*Block) step()        {}
func (*SQL) step()          {}
func (*LetVariable) step()  {}
func (*LetCursor) step()    {}
func (*LetResultSet) step() {}
func (*LetException) step() {}
func (*Assign) step()       {}
func (*Choice) step()       {}
func (*Loop) step()         {}
func (*ForRange) step()     {}
func (*ForRows) step()      {}
func (*Jump) step()         {}
func (*Open) step()         {}
func (*Fetch) step()        {}
func (*Close) step()        {}
func (*Raise) step()        {}
func (*Return) step()       {}
func (*Await) step()        {}
func (*Cancel) step()       {}
func (*Pass) step()         {}

package syntax

// Statement is a whole statement. A *Query is one.
type Statement interface {
	Node
	statement()
}

// Chain is two or more statements joined by ->>. In each, the table $n is the result of the nth before it.
type Chain struct {
	Place
	Statements []Statement
}

// Insert is INSERT [OVERWRITE] INTO. For INSERT ... VALUES, the Source's Body is a *Values.
type Insert struct {
	Place
	Table     Name
	Overwrite bool
	Columns   []Ident
	Source    *Query
}

// Update is UPDATE target SET ... [FROM ...] [WHERE ...].
type Update struct {
	Place
	Target *Table
	Set    []Assignment
	From   []TableRef
	Where  Expr
}

// Assignment is column = value. The column may be qualified.
type Assignment struct {
	Column Name
	Value  Expr
}

// Delete is DELETE FROM target [USING ...] [WHERE ...].
type Delete struct {
	Place
	Target *Table
	Using  []TableRef
	Where  Expr
}

// Merge is MERGE INTO target USING source ON ... Every clause is reachable.
type Merge struct {
	Place
	Target  *Table
	Source  TableRef
	On      Expr
	Clauses []MergeClause
}

// MergeAction is what a clause of MERGE does.
type MergeAction uint8

// The actions. MergeInsert is WHEN NOT MATCHED, and the others are WHEN MATCHED.
const (
	MergeUpdate MergeAction = iota
	MergeDelete
	MergeInsert
)

// MergeClause is WHEN [NOT] MATCHED [AND condition] THEN action.
type MergeClause struct {
	Place
	Action    MergeAction
	Condition Expr // or nil
	AllByName bool
	Set       []Assignment // for MergeUpdate
	Columns   []Ident      // for MergeInsert
	Values    []Expr       // for MergeInsert
}

// Truncate is TRUNCATE [TABLE] [IF EXISTS] name.
type Truncate struct {
	Place
	Table    Name
	IfExists bool
}

// Begin is BEGIN or START TRANSACTION.
type Begin struct{ Place }

// Commit is COMMIT.
type Commit struct{ Place }

// Rollback is ROLLBACK.
type Rollback struct{ Place }

// Use is USE [kind] name. Kind is "" for a bare USE, which names a database or database.schema.
type Use struct {
	Place
	Kind ObjectKind
	Name Name
	// Roles has the name after USE ROLE, or those after USE SECONDARY ROLES, where ALL sets AllRoles.
	Roles    []Name
	AllRoles bool
}

// SetVariables is SET a = e or SET (a, b) = (e, f). Values has an expression for
// each name, or a single *Subquery that gives them all.
type SetVariables struct {
	Place
	Names  []Ident
	Values []Expr
}

// UnsetVariables is UNSET a or UNSET (a, b).
type UnsetVariables struct {
	Place
	Names []Ident
}

// AlterSession is ALTER SESSION SET or UNSET.
type AlterSession struct {
	Place
	Set   []Option
	Unset []Ident
}

// AdvanceClock is ALTER SYSTEM ADVANCE CLOCK BY 'duration'.
type AdvanceClock struct {
	Place
	By string
}

// Show is SHOW [TERSE] kinds [HISTORY] [LIKE ...] [IN ...] [STARTS WITH ...] [LIMIT n [FROM ...]].
type Show struct {
	Place
	// Kind is in the singular. Beside the constants it may be whatever words
	// were written, such as COLUMN, OBJECT, PARAMETER, VARIABLE or PRIMARY KEY.
	Kind           ObjectKind
	Terse, History bool
	Like           *string
	// InKind is the kind after IN, such as ACCOUNT, SESSION or SCHEMA. It, In or both may be absent.
	InKind     ObjectKind
	In         Name
	StartsWith string
	Limit      *int
	From       string
}

// Describe is DESCRIBE [kind] name. Kind is TableObject if none was written.
type Describe struct {
	Place
	Kind ObjectKind
	Name Name
}

// Explain is EXPLAIN [REFRESH] of a Query, or EXPLAIN REFRESH of a DynamicTable.
type Explain struct {
	Place
	Refresh      bool
	Query        *Query
	DynamicTable Name
}

// Refresh is ALTER DYNAMIC TABLE a [, b] REFRESH.
type Refresh struct {
	Place
	IfExists bool
	Tables   []Name
}

// Check is CHECK DYNAMIC TABLE name.
type Check struct {
	Place
	Table Name
}

// Grant is GRANT or REVOKE, either of Roles or of privileges.
type Grant struct {
	Place
	Revoke bool
	Roles  []Name
	// Privileges is nil for ALL.
	Privileges []Ident
	// Kind and Name are the object. With InKind, Name is a container of ALL or FUTURE objects of that Kind.
	Kind, InKind ObjectKind
	Name         Name
	Future       bool

	GranteeKind ObjectKind
	Grantee     Name
	// GrantOption is WITH GRANT OPTION or GRANT OPTION FOR, and RevokeCurrent is REVOKE CURRENT GRANTS.
	GrantOption, RevokeCurrent, Cascade bool
}

// ShowGrants is SHOW [FUTURE] GRANTS. Unless To or Of is set, it is ON or IN the
// object. A bare one is To a user with no Name.
type ShowGrants struct {
	Place
	Future, To, Of bool
	Kind           ObjectKind
	Name           Name
}

func (*Query) statement()          {}
func (*Chain) statement()          {}
func (*Insert) statement()         {}
func (*Update) statement()         {}
func (*Delete) statement()         {}
func (*Merge) statement()          {}
func (*Truncate) statement()       {}
func (*Begin) statement()          {}
func (*Commit) statement()         {}
func (*Rollback) statement()       {}
func (*Use) statement()            {}
func (*SetVariables) statement()   {}
func (*UnsetVariables) statement() {}
func (*AlterSession) statement()   {}
func (*AdvanceClock) statement()   {}
func (*Show) statement()           {}
func (*Describe) statement()       {}
func (*Explain) statement()        {}
func (*Refresh) statement()        {}
func (*Check) statement()          {}
func (*ShowGrants) statement()     {}
func (*Grant) statement()          {}

package syntax

// The kinds of object that deal with files.
const (
	StageObject      ObjectKind = "STAGE"
	FileFormatObject ObjectKind = "FILE FORMAT"
	PipeObject       ObjectKind = "PIPE"
)

// LocationKind says what a Location lies in.
type LocationKind uint8

// The kinds of location.
const (
	LocalPath  LocationKind = iota // 'path' or file://path
	NamedStage                     // @name
	TableStage                     // @%table
	UserStage                      // @~
)

// Location is a place for files: a stage and a prefix of paths in it, or a path on the machine.
type Location struct {
	Place
	Kind LocationKind
	// Name is that of the stage or table.
	Name Name
	Path string
}

// String spells the location as it is written inside quotes.
func (l Location) String() string {
	stage := "@~"
	switch last := len(l.Name.Parts) - 1; l.Kind {
	case LocalPath:
		return l.Path
	case NamedStage:
		stage = "@" + QuoteName(l.Name.Parts...)
	case TableStage:
		if stage = "@"; last > 0 {
			stage += QuoteName(l.Name.Parts[:last]...) + "."
		}
		stage += "%" + QuoteName(l.Name.Parts[last])
	}
	if l.Path == "" {
		return stage
	}
	return stage + "/" + l.Path
}

// Files is a location in FROM, with any (name => value, ...) after it, or DIRECTORY(@stage).
type Files struct {
	Location
	Directory bool
	Options   []Option
	// Positions is the highest n of any $n in the statement, and so how many fields it can ask of a record.
	Positions int
	Alias     Alias
}

// FileStatement is a statement about files: one of the types below.
type FileStatement interface {
	Statement
	fileStatement()
}

// Copy is COPY INTO a table. With a Query, From is the one location that the query reads.
type Copy struct {
	Place
	Table   Name
	Columns []Ident
	From    *Files
	Query   *Query
	Options []Option
	Text    string
}

// Unload is COPY INTO a location. A table arrives as the query of all its rows.
type Unload struct {
	Place
	To    Location
	Query *Query
	// Partitioned says that Query has the text of PARTITION BY before its own columns, and is sorted by it.
	Partitioned bool
	Options     []Option
}

// ExecuteFile is EXECUTE IMMEDIATE FROM @stage/path.
type ExecuteFile struct {
	Place
	File Location
}

// StageCommand is PUT, GET, LIST or REMOVE. The first two have a Local path.
type StageCommand struct {
	Place
	Verb    string
	Stage   Location
	Local   string
	Options []Option
}

// CreatePipe is CREATE PIPE ... AS COPY INTO.
type CreatePipe struct {
	Creation
	Copy *Copy
}

// RefreshFiles is ALTER STAGE or ALTER PIPE ... REFRESH.
type RefreshFiles struct {
	Place
	Kind     ObjectKind
	IfExists bool
	Name     Name
	Options  []Option
}

func (*Files) tableRef() {}

func (*Copy) statement()         {}
func (*Unload) statement()       {}
func (*StageCommand) statement() {}
func (*ExecuteFile) statement()  {}
func (*CreatePipe) statement()   {}
func (*RefreshFiles) statement() {}

func (*Copy) fileStatement()         {}
func (*Unload) fileStatement()       {}
func (*StageCommand) fileStatement() {}
func (*ExecuteFile) fileStatement()  {}
func (*CreatePipe) fileStatement()   {}
func (*RefreshFiles) fileStatement() {}

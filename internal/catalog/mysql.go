package catalog

// MySQLColumn is how the MySQL dialect declared a column, in that dialect's spelling.
// It is zero for a column that was declared in Snowflake's.
type MySQLColumn struct {
	Name, Type        string
	Default, OnUpdate string `json:",omitzero"`
}

// MySQLTable is what only the MySQL dialect declares of a table, and only it heeds.
// Its lists are shared between copies, so they are replaced and never changed in place.
type MySQLTable struct {
	Indexes     []MySQLIndex      `json:",omitzero"`
	Checks      []MySQLCheck      `json:",omitzero"`
	ForeignKeys []MySQLForeignKey `json:",omitzero"`
}

// MySQLIndex is an index that is not unique. It is shown, and holds no data.
type MySQLIndex struct {
	Name    string
	Columns []ColumnID
	// Prefixes has a length, or 0, for each column. It is nil if all are 0.
	Prefixes []uint16 `json:",omitzero"`
}

// MySQLCheck is a CHECK constraint.
type MySQLCheck struct {
	Name, Expression string
	Enforced         bool
}

// MySQLForeignKey refers to a table of the same schema. It does so by name, since a dump may create that table later.
type MySQLForeignKey struct {
	Name               string
	Columns            []ColumnID
	Parent             string
	ParentColumns      []string
	OnDelete, OnUpdate string
}

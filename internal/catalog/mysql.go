package catalog

// MySQLColumn is how the MySQL dialect declared a column, in that dialect's spelling.
// It is zero for a column that was declared in Snowflake's.
type MySQLColumn struct {
	Name, Type        string
	Default, OnUpdate string `json:",omitzero"`
}

package statement

import (
	"strings"

	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/planner/bind"
)

// SpeaksMySQL reports whether the session's DIALECT is MYSQL. Heeding it is the job of whoever parses.
func (s *Session) SpeaksMySQL() bool { return s.settings.text("DIALECT") == "MYSQL" }

// SpeakMySQL sets the DIALECT of a session that has run nothing yet.
func (s *Session) SpeakMySQL() { s.settings["DIALECT"] = "MYSQL" }

// KeepNamespace returns a function that puts the current database and schema back as they are now.
func (s *Session) KeepNamespace() (restore func()) {
	database, schema := s.database, s.schema
	return func() { s.database, s.schema = database, schema }
}

// Autocommit reports whether DML outside a transaction commits at once.
func (s *Session) Autocommit() bool { return s.settings.flag("AUTOCOMMIT") }

// QuotePath spells a name so that it is read as exactly these parts.
func QuotePath(parts ...string) string {
	quoted := make([]string, len(parts))
	for i, part := range parts {
		quoted[i] = `"` + strings.ReplaceAll(part, `"`, `""`) + `"`
	}
	return strings.Join(quoted, ".")
}

// Attachment finds a table of a database that is kept elsewhere, or fails with sqlerr.NotFound.
type Attachment func(table string) (*bind.Relation, error)

// Attach makes the tables of an attachment readable as name.table and name.PUBLIC.table,
// by administrators, until the instance closes. It reports whether the name was free.
func (in *Instance) Attach(name string, tables Attachment) bool {
	if in.Catalog().Lookup(catalog.Account, catalog.KindDatabase, name) != nil {
		return false
	}
	_, taken := in.attached.LoadOrStore(name, tables)
	return !taken
}

// attachment returns the attachment that a table's name starts with, or nil.
func (in *Instance) attachment(name []string) Attachment {
	if len(name) != 2 && (len(name) != 3 || name[1] != catalog.PublicSchema) {
		return nil
	}
	found, _ := in.attached.Load(name[0])
	tables, _ := found.(Attachment)
	return tables
}

package metadata

import (
	"strings"

	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/stream"
	"github.com/dyntab/dyntab/internal/syntax"
)

var streamListing = Listing{Kinds: []catalog.Kind{catalog.KindStream}, rows: streamRecords,
	Headings: `created_on TIMESTAMP, name, database_name, schema_name, owner, comment, table_name, source_type, base_tables,
	type, stale, mode, stale_after TIMESTAMP, invalid_reason, owner_role_type`}

var sourceTypes = map[catalog.Kind]string{
	catalog.KindTable: "Table", catalog.KindView: "View", catalog.KindDynamicTable: "Dynamic Table", catalog.KindStage: "Stage",
}

func streamRecords(in *Inspector, object *catalog.Object) ([]Record, error) {
	offset, err := stream.Load(in.Snapshot, object.ID)
	status := stream.StatusOf(in.Catalog, in.Snapshot, object.Stream, offset, in.Now)
	var tables []string
	for _, table := range status.Tables {
		if in.Catalog.Shows(table) {
			tables = append(tables, in.Catalog.QualifiedName(table))
		}
	}
	source := strings.Join(SourcePath(in.Catalog, object.Stream), ".")
	return []Record{in.recordOf(object).with(Record{
		"table_name": source, "tableon": source, "source_type": sourceTypes[object.Stream.SourceKind], "base_tables": strings.Join(tables, ", "),
		"kind": "DELTA", "type": "DELTA", "mode": either(object.Stream.AppendOnly, "APPEND_ONLY", "DEFAULT"),
		"stale": status.Stale != "", "stale_after": status.StaleAfter, "invalid_reason": either(status.Broken, status.Stale, "N/A"),
	})}, err
}

// SourcePath returns the name of a stream's source, or the one that it first had if it is gone.
func SourcePath(definitions *catalog.Snapshot, s *catalog.Stream) []string {
	if source := definitions.Get(s.Source); source != nil {
		return definitions.Path(source)
	}
	return s.SourceName
}

// streamClauses spells what follows the name of a stream. A source in the same schema is named as the stream is.
func (w ddlWriter) streamClauses(object *catalog.Object) string {
	s := object.Stream
	name := syntax.QuoteName(SourcePath(w.definitions, s)...)
	if source := w.definitions.Get(s.Source); source != nil && source.Parent == object.Parent {
		name = w.name(source)
	}
	return "on " + string(s.SourceKind) + " " + name + either(s.AppendOnly, " append_only = true", "") + either(s.ShowInitialRows, " show_initial_rows = true", "")
}

package catalog

// KindStream is the kind of a stream, which shares its names with tables.
const KindStream Kind = "stream"

// Stream is the definition of a stream. Its offset moves with DML, and belongs to package stream.
type Stream struct {
	// Source is followed by id, so through a renaming but not to a replacement. SourceName is its Path at creation.
	Source     ID
	SourceKind Kind
	SourceName []string
	// Reads has the source and all the tables and views under it, in order of id. It is replaced, and never changed in place.
	Reads           []ID
	AppendOnly      bool `json:",omitzero"`
	ShowInitialRows bool `json:",omitzero"`
}

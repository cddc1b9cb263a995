package catalog

import "maps"

// The kinds of object that deal with files.
const (
	KindStage      Kind = "stage"
	KindFileFormat Kind = "file format"
	KindPipe       Kind = "pipe"
)

// Settings are options by upper-case name. Most have one value. They are replaced, and never changed in place.
type Settings map[string][]string

// With returns the settings with others over them.
func (s Settings) With(others Settings) Settings {
	merged := Settings{}
	maps.Copy(merged, s)
	maps.Copy(merged, others)
	return merged
}

// Stage is the definition of a named stage.
type Stage struct {
	// URL is as it was written, and Folder is its absolute path. An internal stage has neither.
	URL, Folder string `json:",omitzero"`
	// FormatName is the qualified name of the stage's file format, and Format is one that was spelled out.
	FormatName  []string `json:",omitzero"`
	Format      Settings `json:",omitzero"`
	CopyOptions Settings `json:",omitzero"`
	// Directory says that the stage has a directory table, whose id in storage is the stage's.
	Directory, AutoRefresh bool `json:",omitzero"`
}

// Pipe is the definition of a pipe.
type Pipe struct {
	// Copy is the text of its statement, read in Context.
	Copy       string
	Context    Context
	AutoIngest bool
	Paused     bool `json:",omitzero"`
	// History owns the pipe's load history. A pipe that replaces another takes it over.
	History ID
}

// IsForFiles reports whether k is one of the three kinds above.
func (k Kind) IsForFiles() bool { return k == KindStage || k == KindFileFormat || k == KindPipe }

package statement

import (
	"github.com/dyntab/dyntab/internal/stream"
	"github.com/dyntab/dyntab/internal/syntax"
	"github.com/dyntab/dyntab/storage"
)

// beginStatement starts the id of a statement. Its label marks the commit of the statement's transaction in the log.
func (s *Session) beginStatement(statement syntax.Statement) stream.StatementID {
	label := s.instance.lastLabel.Add(1)
	if _, reads := statement.(*syntax.Query); s.open != nil && !reads && !isDefinition(statement) {
		label = s.open.Label
	}
	latest := s.instance.latestVersion()
	s.current = stream.StatementID{Ran: storage.Interval{From: latest, To: latest}, Label: label, Serial: s.current.Serial + 1}
	return s.current
}

// endStatement completes the id.
func (s *Session) endStatement(id stream.StatementID) string {
	id.Ran.To, id.Pending = s.instance.latestVersion(), s.open != nil && s.open.Label == id.Label
	s.current.Label = 0 // What another executor writes in this session is no part of the statement.
	return id.String()
}

func (in *Instance) latestVersion() storage.Version {
	snapshot := in.store.Snapshot()
	defer snapshot.Close()
	return snapshot.Version()
}

package syntax

// Backup is BACKUP TO 'folder'.
type Backup struct {
	Place
	Folder string
}

// CheckSystem is CHECK SYSTEM.
type CheckSystem struct{ Place }

func (*Backup) statement()      {}
func (*CheckSystem) statement() {}

func (p *parser) backup(at Place) Statement {
	p.expect("TO")
	return &Backup{Place: at, Folder: p.stringValue()}
}

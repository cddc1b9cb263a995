package syntax

import "github.com/dyntab/dyntab/internal/sqlerr"

// StreamObject is the kind of a stream.
const StreamObject ObjectKind = "STREAM"

// CreateStream is CREATE STREAM, on a Source or as a Clone.
type CreateStream struct {
	Creation
	SourceKind    ObjectKind
	Source, Clone Name
	// At is nil for the present.
	At *Moment
}

func (*CreateStream) statement() {}

// MomentKind is a way to name a moment, spelled as SQL.
type MomentKind string

// The kinds of moment.
const (
	AtTimestamp MomentKind = "TIMESTAMP"
	AtOffset    MomentKind = "OFFSET"
	AtStatement MomentKind = "STATEMENT"
	AtStream    MomentKind = "STREAM"
)

// Moment is AT, BEFORE or END, with (kind => value).
type Moment struct {
	Place
	Before bool
	Kind   MomentKind
	Value  Expr
}

// Changes is CHANGES (INFORMATION => ...). The interval starts at the table's At.
type Changes struct {
	AppendOnly bool
	// End is nil for the present.
	End *Moment
}

func (p *parser) createStream(stream *CreateStream) Statement {
	if stream.Clone = p.original("CLONE"); stream.Clone.IsZero() {
		stream.Options = p.options()
		p.expect("ON")
		stream.SourceKind, stream.Source = p.objectKind("CREATE STREAM ON"), p.name()
	}
	for {
		switch {
		case p.option(&stream.Options):
		case stream.At == nil && stream.Clone.IsZero() && p.atMoment():
			stream.At = p.moment()
		default:
			return stream
		}
	}
}

func (p *parser) atMoment() bool { return p.at("AT (") || p.at("BEFORE (") }

// optionalMoment reads AT or BEFORE after the name of what is cloned, if there is such a name.
func (p *parser) optionalMoment(after Name) *Moment {
	if after.IsZero() || !p.atMoment() {
		return nil
	}
	return p.moment()
}

// moment reads a keyword, and what follows it in parentheses.
func (p *parser) moment() *Moment {
	moment := &Moment{Place: p.place(), Before: p.advance().is("BEFORE")}
	p.expect("(")
	if moment.Kind = MomentKind(p.peek().text); !p.accept("TIMESTAMP", "OFFSET", "STATEMENT", "STREAM") {
		p.expected("TIMESTAMP, OFFSET, STATEMENT or STREAM")
	}
	p.expect("=>")
	moment.Value = p.expr()
	p.expect(")")
	return moment
}

// timeTravel reads CHANGES, AT or BEFORE after a table. Its alias may stand on either side.
func (p *parser) timeTravel(ref TableRef) {
	table, is := ref.(*Table)
	if !is || table.At != nil {
		p.fail(p.place(), sqlerr.Syntax, "syntax error at %s: time travel can only follow the name of a table or view, and only once", p.describe(p.peek()))
	}
	if p.accept("CHANGES (") {
		p.expect("INFORMATION =>")
		if table.Changes = (&Changes{AppendOnly: p.accept("APPEND_ONLY")}); !table.Changes.AppendOnly && !p.accept("DEFAULT") {
			p.expected("DEFAULT or APPEND_ONLY")
		}
		if p.expect(")"); !p.atMoment() {
			p.expected("AT or BEFORE, to say where the changes start")
		}
	}
	table.At = p.moment()
	if p.at("END (") {
		if table.Changes == nil {
			p.fail(p.place(), sqlerr.Syntax, "syntax error at END: it is valid only with CHANGES")
		}
		table.Changes.End = p.moment()
	}
	if table.Alias.Name == "" {
		table.Alias = p.alias()
	}
}

func (f *formatter) timeTravel(table *Table) {
	if table.Changes != nil {
		f.write(" CHANGES (INFORMATION => ")
		f.writeIf(table.Changes.AppendOnly, "APPEND_ONLY)")
		f.writeIf(!table.Changes.AppendOnly, "DEFAULT)")
	}
	if table.At != nil {
		f.writeIf(table.At.Before, " BEFORE")
		f.writeIf(!table.At.Before, " AT")
		f.clause(" ("+string(table.At.Kind)+" => ", table.At.Value, ")")
	}
	if table.Changes != nil && table.Changes.End != nil {
		f.clause(" END ("+string(table.Changes.End.Kind)+" => ", table.Changes.End.Value, ")")
	}
}

func (w walker) timeTravel(table *Table) {
	if table.At != nil {
		w.exprs(table.At.Value)
	}
	if table.Changes != nil && table.Changes.End != nil {
		w.exprs(table.Changes.End.Value)
	}
}

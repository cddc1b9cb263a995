package statement

import (
	"cmp"

	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/stream"
	"github.com/dyntab/dyntab/internal/syntax"
)

var streamOptions = map[string]option{
	"APPEND_ONLY":       streamFlag(func(s *catalog.Stream) *bool { return &s.AppendOnly }),
	"SHOW_INITIAL_ROWS": streamFlag(func(s *catalog.Stream) *bool { return &s.ShowInitialRows }),
}

func streamFlag(field func(*catalog.Stream) *bool) option {
	return option{atCreation: true, set: func(object *catalog.Object, name, value string) error {
		value, err := boolean(name, value)
		*field(object.Stream) = value == "true"
		return err
	}}
}

func (x *execution) createStream(statement *syntax.CreateStream) (*Result, error) {
	return x.create(catalog.KindStream, &statement.Creation, func(c creation) error {
		if c.altered != nil {
			return sqlerr.At(statement.Pos(), sqlerr.Unsupported, "CREATE OR ALTER of a stream that exists is not supported")
		}
		// The new stream may take over the offset, which a consumer at work is about to move.
		if c.replaced != nil {
			if err := x.lock(c.replaced); err != nil {
				return err
			}
		}
		start := x.startStream
		if !statement.Clone.IsZero() {
			start = x.cloneStream
		}
		offset, err := start(&c, statement)
		if err != nil {
			return err
		}
		return x.commitEdit(func(edit *catalog.Edit) error {
			return cmp.Or(c.apply(edit), x.startTracking(edit, c.object, offset))
		})
	})
}

// startStream completes the definition of a new stream, and returns its first offset.
func (x *execution) startStream(c *creation, statement *syntax.CreateStream) (stream.Offset, error) {
	offset := stream.Offset{Version: x.snapshot.Version(), Time: x.env.Now}
	source, err := x.streamSource(statement)
	if err != nil {
		return offset, err
	}
	definition := &catalog.Stream{Source: source.ID, SourceKind: source.Kind, SourceName: x.catalog.Path(source)}
	if _, definition.Reads, err = x.track(source); err != nil {
		return offset, sqlerr.Locate(err, statement.Source.Pos())
	}
	c.object.Stream = definition
	if err := x.setOptions(c.object, statement.Options); err != nil {
		return offset, err
	}
	if offset.Initial = definition.ShowInitialRows; statement.At == nil {
		return offset, nil
	}
	moment, err := x.writtenMoment(statement.At)
	if err != nil {
		return offset, err
	}
	if moment.Offset != nil {
		offset.Time = moment.Offset.Time
	} else if moment.Statement == nil {
		offset.Time = moment.Time
	}
	offset.Version, err = x.history().Version(moment, x.storedAmong(definition.Reads)...)
	return offset, sqlerr.Locate(err, statement.At.Pos())
}

// streamSource finds what a stream is to be on.
func (x *execution) streamSource(statement *syntax.CreateStream) (*catalog.Object, error) {
	kind, name := catalogKind(statement.SourceKind), statement.Source
	if kind.Namespace() != catalog.KindTable && kind != catalog.KindStage || kind == catalog.KindStream {
		return nil, sqlerr.At(name.Pos(), sqlerr.Invalid, "a stream cannot be on a %s", kind)
	}
	source, err := x.resolve(kind, name)
	switch {
	case err != nil:
		return nil, err
	case source.Stream != nil:
		return nil, wrongKind(source, kind, name)
	case source.Kind != kind:
		return nil, sqlerr.At(name.Pos(), sqlerr.Invalid, "%s is a %s, not a %s; write ON %s", source.Name, source.Kind, kind, source.Kind.SQL())
	}
	return source, sqlerr.Locate(x.needToTrack(source), name.Pos())
}

// cloneStream is startStream for a clone, which has the offset of its original.
func (x *execution) cloneStream(c *creation, statement *syntax.CreateStream) (offset stream.Offset, err error) {
	if c.original, err = x.find(catalog.KindStream, statement.Clone); err != nil {
		return offset, err
	}
	c.object.Stream, c.object.Comment = new(*c.original.Stream), c.original.Comment
	for _, written := range statement.Options {
		if written.Name != "COMMENT" {
			return offset, sqlerr.At(written.Pos(), sqlerr.Invalid, "the clone of a stream takes %s from its original", written.Name)
		}
	}
	if err := x.setOptions(c.object, statement.Options); err != nil {
		return offset, err
	}
	return stream.Load(x.snapshot, c.original.ID)
}

// startTracking saves the first offset of a stream, and readies what it reads.
func (x *execution) startTracking(edit *catalog.Edit, object *catalog.Object, offset stream.Offset) (err error) {
	tx := x.transaction().Tx
	for _, id := range object.Stream.Reads {
		switch source := edit.Get(id); {
		case source == nil || err != nil:
		case source.Stage != nil:
			// The refresh that made the directory table would not be logged.
			err = tx.Define(x.ctx, uint64(id), directorySchema())
		case source.Dynamic == nil && source.Properties["CHANGE_TRACKING"] != "true":
			// This is only for SHOW, since every table has a log.
			source = source.Clone()
			err = cmp.Or(property(boolean).set(source, "CHANGE_TRACKING", "true"), edit.Put(source))
		}
	}
	return cmp.Or(err, offset.Save(tx, object.ID))
}

// startClonedStreams points the streams of a cloned database or schema at the copies of their sources,
// which are in the edit. As in Snowflake, they start empty.
func (x *execution) startClonedStreams(edit *catalog.Edit, contents []*catalog.Object) error {
	cloned := *x
	cloned.catalog = edit.Snapshot
	for _, object := range contents {
		if object.Stream == nil {
			continue
		}
		object = object.Clone()
		// A stream whose source is lost stays as stale as its original.
		if source := edit.Get(object.Stream.Source); source != nil {
			if _, reads, err := cloned.track(source); err == nil {
				object.Stream.Reads, object.Stream.SourceName = reads, edit.Path(source)
			}
		}
		offset := stream.Offset{Version: x.snapshot.Version(), Time: x.env.Now}
		if err := cmp.Or(edit.Put(object), x.startTracking(edit, object, offset)); err != nil {
			return err
		}
	}
	return nil
}

package statement

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/dyntab/dyntab/internal/access"
	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/statement/metadata"
	"github.com/dyntab/dyntab/internal/stream"
	"github.com/dyntab/dyntab/internal/syntax"
	"github.com/dyntab/dyntab/internal/vector"
	"github.com/dyntab/dyntab/planner/bind"
	"github.com/dyntab/dyntab/storage"
)

// streamReads is what a transaction knows of streams.
type streamReads struct {
	// began and beganAt are the transaction's start, up to which it sees changes.
	began   storage.Version
	beganAt time.Time
	// seen has each stream's offset as it was first read, and moved those that the commit will save.
	seen, moved map[catalog.ID]stream.Offset
}

// saveOffsets makes the offsets that have moved part of the commit.
func (tx *transaction) saveOffsets(latest *catalog.Snapshot) (err error) {
	for id, offset := range tx.moved {
		if latest.Stored(id) != nil {
			err = cmp.Or(err, offset.Save(tx.Tx, id))
		}
	}
	return err
}

// offsetOf returns a stream's offset as the statement sees it.
func (x *execution) offsetOf(object *catalog.Object) (stream.Offset, error) {
	open := x.session.open
	if open == nil {
		return stream.Load(x.snapshot, object.ID)
	}
	if offset, seen := open.seen[object.ID]; seen {
		return offset, nil
	}
	offset, err := stream.Load(x.snapshot, object.ID)
	if err == nil {
		open.seen[object.ID] = offset
	}
	return offset, err
}

// horizon returns the version up to which the statement sees the changes in a stream, and its time.
func (x *execution) horizon() (storage.Version, time.Time) {
	if open := x.session.open; open != nil {
		return min(open.began, x.snapshot.Version()), open.beganAt
	}
	return x.snapshot.Version(), x.env.Now
}

// openStream is a stream that can be read.
type openStream struct {
	stream.Status
	object *catalog.Object
	offset stream.Offset
	source *stream.Source
}

func (s openStream) mode() stream.Mode {
	if s.offset.Initial {
		return stream.InitialRows
	}
	return stream.ModeOf(s.object.Stream.AppendOnly)
}

// openStream fails if the stream is stale, or if the role may not read both it and its source.
func (x *execution) openStream(object *catalog.Object) (open openStream, err error) {
	if err := x.rights.Require(access.Select, object); err != nil {
		return open, err
	}
	open.object = object
	if open.offset, err = x.offsetOf(object); err != nil {
		return open, err
	}
	if open.Status = stream.StatusOf(x.catalog, x.snapshot, object.Stream, open.offset, x.env.Now); open.Stale != "" {
		return open, x.errStaleStream(object, open.Stale)
	}
	source := x.catalog.Get(object.Stream.Source)
	if source.Session != 0 && source.Session != x.session.id {
		return open, sqlerr.New(sqlerr.NotFound, "the source of stream %s is temporary, and belongs to another session", object.Name)
	}
	if err := x.needToTrack(source); err != nil {
		return open, err
	}
	var reads []catalog.ID
	if open.source, reads, err = x.track(source); err == nil && !slices.Equal(reads, object.Stream.Reads) {
		err = x.errStaleStream(object, "its view now reads other tables than it did")
	}
	return open, err
}

// needToTrack asks for the right to read the source of a stream.
func (x *execution) needToTrack(source *catalog.Object) error {
	switch {
	case source.Stage == nil:
		return x.rights.Require(access.Select, source)
	case source.Stage.Folder != "" && x.rights.Holds(access.Usage, source):
		return nil
	default:
		return x.rights.Require(access.Read, source)
	}
}

func (x *execution) errStaleStream(object *catalog.Object, cause string) error {
	source := metadata.SourcePath(x.catalog, object.Stream)
	recreate := fmt.Sprintf("CREATE OR REPLACE STREAM %s ON %s %s%s", syntax.QuoteName(x.catalog.Path(object)...),
		object.Stream.SourceKind.SQL(), syntax.QuoteName(source...), either(object.Stream.AppendOnly, " APPEND_ONLY = TRUE", ""))
	return sqlerr.New(sqlerr.Invalid, "stream %s is stale: %s. To recover, recreate it with %s, and add SHOW_INITIAL_ROWS = TRUE to load its target again",
		object.Name, cause, recreate)
}

// namedStream opens a stream whose name arrives as a string.
func (r resolver) namedStream(text string) (openStream, error) {
	name, err := parseName(text)
	if err != nil {
		return openStream{}, err
	}
	object, err := r.x.catalog.Resolve(r.context, catalog.KindStream, name)
	if err != nil {
		return openStream{}, err
	}
	if object.Stream == nil {
		return openStream{}, wrongKind(object, catalog.KindStream, syntax.Name{})
	}
	return r.x.openStream(object)
}

// track returns a table or view as a source of changes, and the ids of all that it reads, its own included.
func (x *execution) track(object *catalog.Object) (*stream.Source, []catalog.ID, error) {
	// Refusing at once also ends a cycle through a stream or CHANGES.
	if x.tracking != nil {
		return nil, nil, stream.Untraceable(x.tracking.Name, "a stream or CHANGES")
	}
	if object.Stage != nil {
		return stream.OfTable(directoryTable(object)), []catalog.ID{object.ID}, needDirectory(object)
	}
	if object.View == nil {
		return stream.OfTable(x.resolver().relationOf(object)), []catalog.ID{object.ID}, nil
	}
	inner := *x
	inner.tracking = object
	bound, err := bind.Whole(inner.resolver().relationOf(object), bind.Context{Library: x.instance.library, Env: x.env, Variable: x.session.variable})
	if err != nil {
		return nil, nil, err
	}
	var reads []catalog.ID
	for _, dependency := range bound.Dependencies {
		reads = append(reads, catalog.ID(dependency.ID))
	}
	slices.Sort(reads)
	source, err := stream.OfView(object.Name, bound, x.env)
	return source, reads, err
}

func (x *execution) changesOf(source *stream.Source, mode stream.Mode) stream.Changes {
	return stream.Changes{Source: source, Mode: mode, Snapshot: x.snapshot, Env: x.env, Scratch: x.instance.store.Scratch()}
}

func (x *execution) streamRelation(object *catalog.Object) (*bind.Relation, error) {
	open, err := x.openStream(object)
	if err != nil {
		return nil, err
	}
	changes := x.changesOf(open.source, open.mode())
	changes.From = open.From
	changes.To, _ = x.horizon()
	return changes.Relation(uint64(object.ID), object.Name), nil
}

// consumes reports whether a statement moves the offsets of the streams that it reads.
func consumes(statement syntax.Statement) bool {
	switch statement.(type) {
	case *syntax.Insert, *syntax.Update, *syntax.Delete, *syntax.Merge, *syntax.CreateTable, *syntax.Unload:
		return true
	default:
		return false
	}
}

// errConsumed says that another transaction consumed a stream after the statement had planned to read it.
var errConsumed = errors.New("a stream was consumed by another transaction")

// claimStreams locks the streams that DML is about to read, until its transaction ends.
func (x *execution) claimStreams(sources []bind.Dependency) error {
	if !consumes(x.request.Statement) {
		return nil
	}
	var streams []*catalog.Object
	for _, source := range sources {
		if object := x.catalog.Get(catalog.ID(source.ID)); object != nil && object.Stream != nil {
			streams = append(streams, object)
		}
	}
	// Two statements that lock in one order cannot deadlock.
	slices.SortFunc(streams, func(a, b *catalog.Object) int { return cmp.Compare(a.ID, b.ID) })
	for _, object := range streams {
		if err := x.claim(object); err != nil {
			return err
		}
	}
	return nil
}

func (x *execution) claim(object *catalog.Object) error {
	tx := x.transaction()
	planned, err := x.offsetOf(object)
	if err != nil {
		return err
	}
	if err := tx.awaitLock(x.ctx, uint64(object.ID), x.session.settings.seconds("LOCK_TIMEOUT")); err != nil {
		return err
	}
	switch latest, err := x.instance.latestOffset(object.ID); {
	case err != nil:
		return err
	case !latest.Equal(planned):
		delete(tx.seen, object.ID)
		return errConsumed
	}
	if x.claimed == nil {
		x.claimed = map[catalog.ID]stream.Offset{}
	}
	x.claimed[object.ID] = planned.After(x.horizon())
	return nil
}

func (in *Instance) latestOffset(id catalog.ID) (stream.Offset, error) {
	snapshot := in.store.Snapshot()
	defer snapshot.Close()
	return stream.Load(snapshot, id)
}

// consumeClaimed hands the new offsets to the transaction, once the statement has succeeded.
func (x *execution) consumeClaimed() { maps.Copy(x.transaction().moved, x.claimed) }

// commitClaimed ends a statement that may have read streams, and has written to no table.
func (x *execution) commitClaimed() error {
	if x.claimed == nil {
		return nil
	}
	if x.consumeClaimed(); x.session.open != nil {
		return nil
	}
	return x.instance.commitRows(x.ctx, x.own)
}

// dispatchInTurn runs a statement, and again if it had to wait for another consumer of a
// stream. It keeps its locks meanwhile, so that happens at most once for each stream.
func (x *execution) dispatchInTurn() (*Result, error) {
	for {
		if err := x.authorize(); err != nil {
			return nil, err
		}
		result, err := x.dispatch()
		if !errors.Is(err, errConsumed) || !consumes(x.request.Statement) {
			return result, err
		}
		if x.claimed = nil; x.own != nil {
			x.own.RollbackTo(storage.Savepoint{})
		}
		x.pin()
	}
}

// streamHasData binds SYSTEM$STREAM_HAS_DATA(name).
func (r resolver) streamHasData(args []expr.Expr) (expr.Expr, error) {
	const function = "SYSTEM$STREAM_HAS_DATA"
	x := r.x
	if _, dynamic := x.request.Statement.(*syntax.CreateDynamicTable); dynamic {
		return nil, sqlerr.New(sqlerr.Unsupported, "%s is not supported in a dynamic table", function)
	}
	if err := expr.CheckArity(function, args, 1, 1); err != nil {
		return nil, err
	}
	name, err := x.constant(function, args[0], vector.VarcharType)
	if err != nil || name.Null {
		return expr.Null(vector.BooleanType), err
	}
	open, err := r.namedStream(name.Str)
	if err != nil {
		return nil, err
	}
	to, at := x.horizon()
	has, err := open.HasData(x.snapshot, to, open.mode())
	if err == nil && !has && at.Sub(open.offset.Time) >= freshEnough {
		err = x.keepFresh(open, stream.Offset{Version: max(to, open.offset.Version), Time: at, Initial: open.offset.Initial})
	}
	return expr.Boxed(function, nil, vector.BooleanType, expr.ReadsSession,
		func(*expr.Env, []vector.Value) (vector.Value, error) { return vector.BooleanValue(has), nil }), err
}

// freshEnough keeps a task that polls an empty stream from committing each time.
const freshEnough = time.Hour

// keepFresh moves the offset of an empty stream, unless a consumer is at work on it.
func (x *execution) keepFresh(open openStream, next stream.Offset) error {
	tx, id := x.instance.store.Begin(), open.object.ID
	defer tx.Rollback()
	if locked := tx.Lock(x.ctx, uint64(id), 0) == nil; !locked {
		return nil
	}
	if latest, err := x.instance.latestOffset(id); err != nil || !latest.Equal(open.offset) || !latest.Time.Before(next.Time) {
		return err
	}
	if err := next.Save(tx, id); err != nil {
		return err
	}
	return tx.Commit(x.ctx)
}

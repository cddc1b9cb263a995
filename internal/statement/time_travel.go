package statement

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/stream"
	"github.com/dyntab/dyntab/internal/syntax"
	"github.com/dyntab/dyntab/internal/vector"
	"github.com/dyntab/dyntab/planner/bind"
	"github.com/dyntab/dyntab/planner/plan"
	"github.com/dyntab/dyntab/storage"
)

// past implements bind.Past for a table or view.
type past struct {
	resolver
	object *catalog.Object
}

// At implements bind.Past.
func (p past) At(written bind.Moment) (*bind.Relation, error) {
	moment, err := p.moment(written)
	if err != nil {
		return nil, err
	}
	return p.at(moment)
}

func (p past) at(moment stream.Moment) (*bind.Relation, error) {
	relation := p.relationOf(p.object)
	relation.Historical = true
	if relation.View != nil {
		relation.View.Catalog = catalogAt{relation.View.Catalog, moment}
		return relation, nil
	}
	version, err := p.x.history().Version(moment, p.object)
	snapshot := p.x.snapshot
	relation.Table.Read = func(ctx context.Context, read plan.Read, emit func(*vector.Batch) error) error {
		return snapshot.ScanAt(ctx, storage.Read(read), version, emit)
	}
	// Which rows were frozen then is not recorded.
	relation.Pseudo = slices.DeleteFunc(relation.Pseudo, func(column bind.PseudoColumn) bool { return column.Compute != nil })
	return relation, err
}

// catalogAt resolves the names in a view that is read at a moment.
type catalogAt struct {
	bind.Catalog
	moment stream.Moment
}

// Relation implements bind.Catalog.
func (c catalogAt) Relation(name []string) (*bind.Relation, error) {
	relation, err := c.Catalog.Relation(name)
	if err != nil {
		return nil, err
	}
	history, has := relation.Past.(past)
	if !has {
		return nil, sqlerr.New(sqlerr.Invalid, "%s has no history, so a view of it cannot be read with time travel", relation.Name)
	}
	return history.at(c.moment)
}

// Changes implements bind.Past.
func (p past) Changes(start bind.Moment, end *bind.Moment, appendOnly bool) (*bind.Relation, error) {
	source, reads, err := p.x.track(p.object)
	if err != nil {
		return nil, err
	}
	changes := p.x.changesOf(source, stream.ModeOf(appendOnly))
	versionAt := func(written bind.Moment) (storage.Version, stream.Moment, error) {
		moment, err := p.moment(written)
		if err != nil {
			return 0, moment, err
		}
		version, err := p.x.history().Version(moment, p.x.storedAmong(reads)...)
		return version, moment, err
	}
	var first, last stream.Moment
	if changes.From, first, err = versionAt(start); err != nil {
		return nil, err
	}
	if changes.To = p.x.snapshot.Version(); end != nil {
		if changes.To, last, err = versionAt(*end); err != nil {
			return nil, err
		}
		if !last.Time.IsZero() && last.Time.Before(first.Time) || p.x.changedBetween(reads, changes.To, changes.From) {
			return nil, sqlerr.New(sqlerr.Invalid, "the END of CHANGES is before its start")
		}
	}
	return changes.Relation(uint64(p.object.ID), p.object.Name), nil
}

// changedBetween reports whether any of some tables has a commit after one version and up to another.
func (x *execution) changedBetween(tables []catalog.ID, from, to storage.Version) bool {
	changed, _ := stream.Status{From: from, Tables: x.storedAmong(tables)}.HasData(x.snapshot, to, stream.Standard)
	return changed
}

// storedAmong returns those of some objects that have rows in storage.
func (x *execution) storedAmong(ids []catalog.ID) (tables []*catalog.Object) {
	for _, id := range ids {
		if _, stored := x.snapshot.Table(uint64(id)); stored {
			tables = append(tables, x.catalog.Get(id))
		}
	}
	return tables
}

func (x *execution) history() stream.History {
	return stream.History{Definitions: x.catalog, Snapshot: x.snapshot, Now: x.env.Now}
}

// writtenMoment evaluates the AT or BEFORE of a CREATE.
func (x *execution) writtenMoment(written *syntax.Moment) (stream.Moment, error) {
	value, err := x.evaluate(written.Value)
	if err != nil {
		return stream.Moment{}, err
	}
	moment, err := x.resolver().moment(bind.Moment{Before: written.Before, Kind: written.Kind, Value: value})
	return moment, sqlerr.Locate(err, written.Pos())
}

var momentTypes = map[syntax.MomentKind]vector.Type{
	syntax.AtTimestamp: vector.TimestampLTZType, syntax.AtOffset: vector.FloatType,
	syntax.AtStatement: vector.VarcharType, syntax.AtStream: vector.VarcharType,
}

// farthestOffset, in seconds, is past any retention time and still fits a time.Duration.
const farthestOffset = 1e9

func (r resolver) moment(written bind.Moment) (stream.Moment, error) {
	moment, x := stream.Moment{Before: written.Before}, r.x
	cast, err := expr.Cast(expr.Constant(written.Value), momentTypes[written.Kind])
	if err != nil {
		return moment, err
	}
	// As in Snowflake, a timestamp with no zone is in UTC here, whatever the session's.
	value, err := expr.Evaluate(cast, &expr.Env{Now: x.env.Now, Zone: time.UTC})
	if err != nil {
		return moment, err
	}
	if value.Null || math.IsNaN(value.Float) {
		return moment, sqlerr.New(sqlerr.Invalid, "the %s of time travel cannot be %s", written.Kind, either(value.Null, "NULL", "NaN"))
	}
	switch written.Kind {
	case syntax.AtTimestamp:
		seconds, nanoseconds := value.Int.QuoRem(vector.Widen(int64(time.Second)))
		moment.Time = time.Unix(seconds.Int64(), nanoseconds.Int64())
	case syntax.AtOffset:
		moment.Time = x.env.Now.Add(time.Duration(math.Round(max(-farthestOffset, min(value.Float, farthestOffset))*1e6)) * time.Microsecond)
	case syntax.AtStatement:
		id, known := stream.ParseStatementID(x.statementOf(value.Str), x.snapshot.Version())
		if moment.Statement = &id; !known {
			return moment, sqlerr.New(sqlerr.NotFound, "statement '%.60s' not found: give an id such as LAST_QUERY_ID returns", value.Str)
		}
	case syntax.AtStream:
		open, err := r.namedStream(value.Str)
		if err != nil {
			return moment, err
		}
		moment.Offset = &stream.Offset{Version: open.From, Time: open.offset.Time}
	}
	return moment, nil
}

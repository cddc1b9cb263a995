package statement

import (
	"context"

	"github.com/zeebo/xxh3"

	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/stage"
	"github.com/dyntab/dyntab/internal/vector"
	"github.com/dyntab/dyntab/planner/bind"
	"github.com/dyntab/dyntab/planner/plan"
	"github.com/dyntab/dyntab/storage"
)

// A directory table is a derived table of storage under its stage's id. So a refresh spills as
// any large write does, and rewrites and logs only the files that have changed.
const directoryHeadings = "RELATIVE_PATH, SIZE NUMBER, LAST_MODIFIED TIMESTAMP, MD5, ETAG, FILE_URL"

func directorySchema() storage.Schema {
	schema := storage.Schema{Key: []uint32{1}, Derived: true}
	for i, column := range reportOf(directoryHeadings).columns {
		schema.Columns = append(schema.Columns, storage.Column{ID: uint32(i + 1), Type: column.Type})
		schema.Identity = append(schema.Identity, uint32(i+1))
	}
	return schema
}

func needDirectory(object *catalog.Object) error {
	if object == nil || !object.Stage.Directory {
		return sqlerr.New(sqlerr.Invalid, "the stage has no directory table; a named stage gets one by DIRECTORY = (ENABLE = TRUE)")
	}
	return nil
}

func (x *execution) directoryRelation(s *site) (*bind.Relation, error) {
	if err := needDirectory(s.object); err != nil {
		return nil, err
	}
	if s.prefix != "" {
		return nil, sqlerr.New(sqlerr.Invalid, "DIRECTORY takes a stage with no path; filter on RELATIVE_PATH")
	}
	relation := fixedRelation("DIRECTORY(@"+s.object.Name+")", reportOf(directoryHeadings).columns)
	if _, refreshed := x.snapshot.Table(uint64(s.object.ID)); refreshed {
		relation.Read = func(ctx context.Context, emit func(*vector.Batch) error) error {
			return x.snapshot.Scan(ctx, storage.Read{Table: uint64(s.object.ID), Fields: directorySchema().Identity, Workers: 1}, emit)
		}
	}
	return relation, nil
}

// directoryTable is a stage's directory table as a stream reads it.
func directoryTable(object *catalog.Object) *bind.Relation {
	relation := &bind.Relation{Table: &plan.Table{ID: uint64(object.ID), Name: object.Name}}
	for i, column := range reportOf(directoryHeadings).columns {
		relation.Columns = append(relation.Columns, bind.Column{ID: uint32(i + 1), Name: column.Name, Type: column.Type})
	}
	return relation
}

// refreshDirectory writes a stage's files to its directory table, in the statement's transaction.
func (x *execution) refreshDirectory(object *catalog.Object) (added, removed int64, err error) {
	if err := x.lock(object); err != nil {
		return 0, 0, err
	}
	tx, id, s := x.transaction(), uint64(object.ID), x.instance.siteOf(object)
	if err := tx.Define(x.ctx, id, directorySchema()); err != nil {
		return 0, 0, err
	}
	if _, err := tx.Clear(x.ctx, x.snapshot, id); err != nil {
		return 0, 0, err
	}
	err = s.eachAsRow(x.ctx, directoryHeadings, func(file stage.Info) []any {
		return []any{file.Path, file.Size, file.Modified, unlessZero(stage.Digest(s, file)), file.Tag(), s.url(file.Path)}
	}, func(rows *vector.Batch) error { return tx.Apply(x.ctx, id, rows) })
	if err == nil {
		err = tx.Prepare(x.ctx)
	}
	added, removed = tx.Written(id)
	return added, removed, err
}

// url is how SQL or another program finds a file of a named stage.
func (s *site) url(path string) string {
	if s.definition.Folder != "" {
		return "file://" + s.address(path)
	}
	return "@" + s.object.Name + "/" + path
}

// commitDirectory refreshes a directory table, provided that the stage is still as it was.
func (x *execution) commitDirectory(object *catalog.Object) (added, removed int64, err error) {
	if err := needDirectory(object); err != nil {
		return 0, 0, err
	}
	if added, removed, err = x.refreshDirectory(object); err != nil {
		return 0, 0, err
	}
	in := x.instance
	in.catalog.Pin(func() {
		if err = errStale; in.catalog.Snapshot().Get(object.ID) == object {
			err = x.transaction().Commit(x.ctx)
		}
	})
	if err != nil {
		return 0, 0, err
	}
	in.refresher.TrimLogs(x.ctx)
	return added, removed, nil
}

// pollDirectory refreshes a directory table if the listing is not that of its last poll.
func (x *execution) pollDirectory(object *catalog.Object) (changed bool, err error) {
	digest := xxh3.New()
	err = x.instance.siteOf(object).each(x.ctx, func(file stage.Info) error {
		_, err := digest.WriteString(file.Path + "\x00" + file.Tag() + "\x00")
		return err
	})
	watched, sum := &x.instance.watched, digest.Sum128()
	if err != nil || watched.hasListed(object, sum) {
		return false, err
	}
	if _, _, err = x.commitDirectory(object); err == nil {
		watched.noteListing(object, sum)
	}
	return true, err
}

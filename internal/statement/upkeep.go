package statement

import (
	"errors"
	"fmt"
	"strings"

	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/stream"
	"github.com/dyntab/dyntab/internal/syntax"
)

func (x *execution) backup(statement *syntax.Backup) (*Result, error) {
	folder := strings.TrimPrefix(statement.Folder, "file://")
	if folder == "" || strings.Contains(folder, "://") {
		return nil, sqlerr.At(statement.Pos(), sqlerr.Invalid, "BACKUP TO takes the path of a folder on this machine")
	}
	size, err := x.snapshot.Backup(x.ctx, folder)
	if err != nil {
		return nil, err
	}
	return newReport("folder", "bytes NUMBER").add(folder, size).outcome(0), nil
}

// skipped is why a check could not be made.
type skipped struct{ error }

// checkSystem verifies all that is stored, and reports on each object that holds data.
func (x *execution) checkSystem() (*Result, error) {
	// The statement's own view has its uncommitted rows, and lacks other sessions' temporary tables.
	x.snapshot.Close()
	definitions := x.instance.catalog.Pin(func() { x.snapshot = x.instance.store.Snapshot() })
	checked := newReport("kind", "name", "status", "detail")
	note := func(kind, name string, err error) {
		if _, is := errors.AsType[skipped](err); err != nil {
			checked.add(kind, name, either(is, "SKIPPED", "FAILED"), err)
		} else {
			checked.add(kind, name, "OK", nil)
		}
	}
	note("storage", "files", x.snapshot.VerifyFiles(x.ctx))
	note("storage", "staged files", x.instance.shelf.Verify(x.ctx))
	live := map[uint64]bool{}
	for object := range definitions.All() {
		_, stored := x.snapshot.Table(uint64(object.ID))
		if live[uint64(object.ID)] = true; stored || object.Table != nil || object.Stream != nil {
			note(strings.ToLower(fmt.Sprint(object.Kind)), definitions.QualifiedName(object), x.checkObject(object, stored))
		}
	}
	note("storage", "dropped tables", x.checkDropped(definitions, live))
	return checked.result(), x.ctx.Err()
}

func (x *execution) checkObject(object *catalog.Object, stored bool) error {
	switch {
	case object.Stream != nil:
		offset, err := stream.Load(x.snapshot, object.ID)
		if err == nil && (offset.Version == 0 || offset.Version > x.snapshot.Version()) {
			return errors.New("its offset is lost")
		}
		return err
	case !stored:
		return errors.New("its rows are lost")
	}
	if err := x.snapshot.VerifyTable(x.ctx, uint64(object.ID)); err != nil || object.Dynamic == nil {
		return err
	}
	if err := x.instance.refresher.CheckRepeatable(object.ID); err != nil {
		return skipped{err}
	}
	missing, extra, err := x.instance.refresher.Check(x.ctx, object.ID)
	switch _, isAboutSQL := errors.AsType[*sqlerr.Error](err); {
	case isAboutSQL && !errors.Is(err, sqlerr.Corrupt) && !errors.Is(err, sqlerr.Internal):
		return skipped{err}
	case err == nil && missing+extra > 0:
		return fmt.Errorf("it lacks %d rows of its query, and has %d others", missing, extra)
	}
	return err
}

// checkDropped verifies the stored tables that no live object owns. Each must be waiting for UNDROP.
func (x *execution) checkDropped(definitions *catalog.Snapshot, live map[uint64]bool) error {
	dropped := map[uint64]bool{}
	for object := range definitions.Dropped() {
		dropped[uint64(object.ID)] = true
	}
	for _, id := range x.snapshot.Tables() {
		if live[id] {
			continue
		}
		if !dropped[id] {
			return fmt.Errorf("stored table %d belongs to no object", id)
		}
		if err := x.snapshot.VerifyTable(x.ctx, id); err != nil {
			return err
		}
	}
	return nil
}

package statement

import (
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/dyntab/dyntab/internal/access"
	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/load"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/stage"
	"github.com/dyntab/dyntab/internal/syntax"
	"github.com/dyntab/dyntab/storage"
)

// fileStatement carries out a statement about files. Each asks for its privileges as it finds its objects.
func (x *execution) fileStatement(statement syntax.FileStatement) (*Result, error) {
	switch statement := statement.(type) {
	case *syntax.Copy:
		return x.copyInto(statement)
	case *syntax.Unload:
		return x.unload(statement)
	case *syntax.StageCommand:
		return x.stageCommand(statement)
	case *syntax.ExecuteFile:
		return x.executeFile(statement)
	case *syntax.CreatePipe:
		return x.createPipe(statement)
	default:
		return x.refreshFiles(statement.(*syntax.RefreshFiles))
	}
}

// site is some files of one store, which the statement has the right to.
type site struct {
	stage.Store
	// prefix starts the path of each file. For the machine's own files it is a path or a glob.
	prefix string
	// pattern and names, unless nil, narrow the files further.
	pattern *regexp.Regexp
	names   []string

	// object is the named stage, or nil, and definition is its definition, or zero.
	object     *catalog.Object
	definition catalog.Stage
	// label comes before a path in results, and root before it in an address.
	label, root string
}

// site finds a location, and asks for a privilege on it: access.Read or access.Write.
func (r resolver) site(location syntax.Location, privilege catalog.Privilege) (*site, error) {
	found, err := r.siteAt(location, privilege)
	if err == nil && location.Kind != syntax.LocalPath {
		found.prefix = strings.TrimLeft(location.Path, "/")
		err = stage.CheckPrefix(found.prefix)
	}
	return found, sqlerr.Locate(err, location.Pos())
}

func (r resolver) siteAt(location syntax.Location, privilege catalog.Privilege) (*site, error) {
	x := r.x
	switch location.Kind {
	case syntax.LocalPath:
		path, err := x.localPath(location.Path)
		return &site{Store: stage.Machine{}, prefix: path}, err
	case syntax.UserStage:
		if x.session.userID == 0 || x.session.owner != "" {
			return nil, sqlerr.New(sqlerr.Invalid, "there is no user stage in what runs with its owner's rights")
		}
		return x.instance.internalSite(x.session.userID), nil
	case syntax.TableStage:
		table, err := r.tableOfStage(location.Name)
		if err != nil {
			return nil, err
		}
		return x.instance.internalSite(table.ID), x.rights.Require(access.Ownership, table)
	}
	object, err := x.catalog.Resolve(r.context, catalog.KindStage, location.Name.Parts)
	if err != nil {
		return nil, err
	}
	if object.Stage.Folder != "" && !x.rights.Holds(privilege, object) {
		privilege = access.Usage
	}
	return x.instance.siteOf(object), x.rights.Require(privilege, object)
}

func (r resolver) tableOfStage(name syntax.Name) (*catalog.Object, error) {
	parts, err := r.x.nameParts(name)
	if err != nil {
		return nil, err
	}
	table, err := r.x.catalog.Resolve(r.context, catalog.KindTable, parts)
	if err == nil && table.Kind != catalog.KindTable {
		return nil, wrongKind(table, catalog.KindTable, name)
	}
	return table, err
}

// localPath is the only way from SQL to a path on the machine.
func (x *execution) localPath(text string) (string, error) {
	path, err := stage.LocalPath(text)
	if err != nil {
		return "", err
	}
	return path, x.rights.RequireAdministrator("reach the server's files")
}

func (in *Instance) internalSite(owner catalog.ID) *site {
	return &site{Store: in.shelf.Of(uint64(owner)), root: fmt.Sprintf("@%d/", owner)}
}

func (in *Instance) siteOf(object *catalog.Object) *site {
	found := in.internalSite(object.ID)
	found.object, found.definition, found.label = object, *object.Stage, strings.ToLower(object.Name)+"/"
	if folder := object.Stage.Folder; folder != "" {
		found.Store, found.root, found.label = stage.Folder(folder), filepath.ToSlash(folder)+"/", strings.TrimSuffix(object.Stage.URL, "/")+"/"
	}
	return found
}

// address names a file the same by whatever stage or path it is reached.
func (s *site) address(path string) string {
	if s.root != "" {
		return s.root + path
	}
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	return filepath.ToSlash(path)
}

// each passes the site's files to visit.
func (s *site) each(ctx context.Context, visit func(stage.Info) error) error {
	if s.names == nil {
		return s.List(ctx, s.prefix, func(file stage.Info) error {
			if !s.matches(file.Path) {
				return nil
			}
			return visit(file)
		})
	}
	for i, name := range s.names {
		if slices.Contains(s.names[:i], name) {
			continue
		}
		if s.prefix != "" {
			name = strings.TrimSuffix(s.prefix, "/") + "/" + strings.TrimPrefix(name, "/")
		}
		file, err := stage.Stat(s, name)
		if err == nil && s.matches(name) {
			err = visit(file)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// matches takes a pattern for the whole path, whether or not its writer counted the stage's name and the prefix in.
func (s *site) matches(path string) bool {
	return s.pattern == nil || s.pattern.MatchString(path) || s.pattern.MatchString(s.label+path) ||
		s.pattern.MatchString(strings.TrimPrefix(strings.TrimPrefix(path, s.prefix), "/"))
}

func (s *site) all(ctx context.Context) (files []stage.Info, err error) {
	err = s.each(ctx, func(file stage.Info) error {
		files = append(files, file)
		return nil
	})
	return files, err
}

// read opens a file for as long as use runs.
func (s *site) read(path string, use func(*stage.Reader, load.Input) error) error {
	file, err := s.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }() // Nothing was written.
	reading := &stage.Reading{ReaderAt: file.ReaderAt}
	file.ReaderAt = reading
	err = use(file, load.Input{Name: s.label + path, Size: file.Size, Data: file})
	if failure := reading.Err(); failure != nil {
		return fmt.Errorf("cannot read file '%s': %w", s.label+path, failure)
	}
	return err
}

// dropFiles removes at commit the files, load history and directory table of the objects that an edit purges.
func dropFiles(tx *storage.Tx, changes []catalog.Change) {
	for _, change := range changes {
		switch old := change.Old; {
		case change.New != nil:
		case old.Stage != nil:
			tx.Drop(uint64(old.ID))
			stage.Drop(tx, uint64(old.ID))
		case old.Table != nil, old.Kind == catalog.KindUser:
			stage.Drop(tx, uint64(old.ID))
		case old.Pipe != nil:
			inherits := func(c catalog.Change) bool {
				return c.New != nil && c.New.Pipe != nil && c.New.Pipe.History == old.Pipe.History
			}
			if !slices.ContainsFunc(changes, inherits) {
				stage.Drop(tx, uint64(old.Pipe.History))
			}
		}
	}
}

package statement

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"log/slog"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"

	"github.com/dyntab/dyntab/internal/access"
	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/load"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/stage"
	"github.com/dyntab/dyntab/internal/syntax"
	"github.com/dyntab/dyntab/internal/udf/python"
)

// importsOwner is the place on the shelf of the files that routines import, each named by its hash.
// A routine keeps what it was created with, so that a file replaced on its stage cannot change a result.
const importsOwner = math.MaxUint64 - 1

func (in *Instance) newPython(interpreter string, logger *slog.Logger) *python.Runtime {
	return python.New(python.Options{Interpreter: interpreter, Logger: logger, CopyImport: func(to io.Writer, imported catalog.ImportedFile) error {
		file, err := in.shelf.Of(importsOwner).Open(imported.SHA256)
		if err != nil {
			return err
		}
		_, err = io.Copy(to, file.Stream())
		return errors.Join(err, file.Close())
	}})
}

// GuardPython applies a server's rules until restore is called: only administrators
// create Python routines, and unless allowed none is created or run. They hold for
// every session, since a client could otherwise have a task do it.
func (in *Instance) GuardPython(allowed bool) (restore func()) {
	if !allowed {
		return in.python.Forbid()
	}
	in.pythonGuards.Add(1)
	return func() { in.pythonGuards.Add(-1) }
}

func (x *execution) mayCreatePython() error {
	if x.instance.pythonGuards.Load() > 0 {
		return x.rights.RequireAdministrator("create Python code on a server, since it is not sandboxed")
	}
	return x.instance.python.Allowed()
}

// keepImports copies the files of an IMPORTS clause into the database.
func (x *execution) keepImports(object *catalog.Object) error {
	defined := object.Routine
	for _, location := range defined.Imports {
		imported, err := x.keepImport(location)
		if err == nil && slices.ContainsFunc(defined.Imported, func(other catalog.ImportedFile) bool { return other.Name == imported.Name }) {
			err = sqlerr.New(sqlerr.Invalid, "another import is named %s too", imported.Name)
		}
		if err != nil {
			return sqlerr.Explain(err, "import '"+location+"'")
		}
		defined.Imported = append(defined.Imported, imported)
	}
	return nil
}

func (x *execution) keepImport(location string) (imported catalog.ImportedFile, err error) {
	from, err := x.stagedFile(location, access.Read)
	if err != nil {
		return imported, err
	}
	// PUT compresses unless told not to, and the file is meant all the same.
	stored, name := from.prefix, path.Base(from.prefix)
	if _, err := stage.Stat(from, stored); err != nil {
		if _, err := stage.Stat(from, stored+".gz"); err == nil {
			stored += ".gz"
		}
	}
	if strings.HasSuffix(name, ".py.gz") {
		name = strings.TrimSuffix(name, ".gz")
	}
	err = from.read(stored, func(file *stage.Reader, _ load.Input) error {
		copyTo := func(to io.Writer) (err error) {
			content := file.Stream()
			if name != path.Base(stored) {
				if content, err = gzip.NewReader(content); err != nil {
					return sqlerr.New(sqlerr.Data, "%w", err)
				}
			}
			_, err = io.Copy(to, content)
			return err
		}
		hash, kept := sha256.New(), x.instance.shelf.Of(importsOwner)
		if err := copyTo(hash); err != nil {
			return err
		}
		imported = catalog.ImportedFile{Name: name, SHA256: hex.EncodeToString(hash.Sum(nil))}
		if _, err := stage.Stat(kept, imported.SHA256); err == nil {
			return nil
		}
		return stage.Write(x.ctx, kept, imported.SHA256, copyTo)
	})
	return imported, err
}

// stagedFile finds the stage of one file, whose path is then the site's prefix.
func (x *execution) stagedFile(text string, privilege catalog.Privilege) (*site, error) {
	location, err := syntax.ParseLocation(text)
	if err == nil && (location.Kind == syntax.LocalPath || strings.Trim(location.Path, "/") == "") {
		err = sqlerr.New(sqlerr.Invalid, "expected a file on a stage, such as '@my_stage/file', and not '%s'", text)
	}
	if err != nil {
		return nil, err
	}
	found, err := x.resolver().site(location, privilege)
	if known, is := errors.AsType[*sqlerr.Error](err); is {
		return nil, sqlerr.New(known.Kind, "%s", known.Message) // Its position is not one in the statement.
	}
	return found, err
}

// sweepImports frees the copies that no routine has, dropped ones included. It runs before any statement can.
func (in *Instance) sweepImports() error {
	definitions, used := in.catalog.Snapshot(), map[string]bool{}
	for _, object := range slices.AppendSeq(slices.Collect(definitions.All()), definitions.Dropped()) {
		if object.Routine != nil {
			for _, file := range object.Routine.Imported {
				used[file.SHA256] = true
			}
		}
	}
	var unused []string
	ctx, kept := context.Background(), in.shelf.Of(importsOwner)
	err := kept.List(ctx, "", func(file stage.Info) error {
		if !used[file.Path] {
			unused = append(unused, file.Path)
		}
		return nil
	})
	if err != nil || unused == nil {
		return err
	}
	return kept.Remove(ctx, unused...)
}

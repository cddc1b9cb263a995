package bind

import (
	"slices"

	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/syntax"
	"github.com/dyntab/dyntab/planner/matrix"
	"github.com/dyntab/dyntab/planner/plan"
)

// FileCatalog is a Catalog that can read files.
type FileCatalog interface {
	// Files returns a relation that has a Read. With star, the select list has a *.
	Files(ref *syntax.Files, star bool) (*Relation, error)
}

// files binds a stage, a local path or a directory table.
func (s *scope) files(ref *syntax.Files) relation {
	p := at(ref)
	catalog, readsFiles := s.catalog.(FileCatalog)
	if !readsFiles {
		panic(p.fail(sqlerr.Unsupported, "reading from a stage or file is not supported here"))
	}
	source, err := catalog.Files(ref, slices.ContainsFunc(s.selectList, func(item syntax.SelectItem) bool {
		_, star := item.Expr.(*syntax.Star)
		return star
	}))
	p.check(err)
	s.use(matrix.FileSource, source.Name, p)
	rows := relationOf(&plan.External{Name: source.Name, Read: source.Read, Fields: positions(len(source.Columns)), Output: s.newColumns(source)})
	shown := len(rows.fields) - source.Hidden
	rows.fields[0].pseudo, rows.fields = rows.fields[shown:], rows.fields[:shown:shown]
	return rows.as(ref.Alias)
}

package statement

import (
	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/statement/metadata"
	"github.com/dyntab/dyntab/planner/bind"
)

// inInformationSchema reports whether the name of a table leads into INFORMATION_SCHEMA.
func inInformationSchema(context catalog.Context, name []string) bool {
	if len(name) == 1 {
		return context.Schema == metadata.InformationSchema
	}
	return name[len(name)-2] == metadata.InformationSchema
}

func (r resolver) informationView(name []string) (*bind.Relation, error) {
	last := name[len(name)-1]
	view, known := metadata.InformationViews[last]
	if !known {
		return nil, sqlerr.New(sqlerr.NotFound, "view %s.%s does not exist%s", metadata.InformationSchema, last, sqlerr.Suggest(last, sortedKeys(metadata.InformationViews)))
	}
	schema := name[:len(name)-1]
	if len(schema) == 0 {
		schema = []string{metadata.InformationSchema}
	}
	database, err := r.x.catalog.ResolveParent(r.context, catalog.KindSchema, schema)
	if err != nil {
		return nil, err
	}
	rows, err := r.x.reportOn(view, r.x.catalog.Get(database))
	return fixedRelation(metadata.InformationSchema+"."+last, rows.columns, rows.rows), err
}

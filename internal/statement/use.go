package statement

import (
	"errors"
	"slices"

	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/statement/metadata"
	"github.com/dyntab/dyntab/internal/syntax"
)

func (x *execution) use(statement *syntax.Use) (*Result, error) {
	if statement.Kind == syntax.RoleObject || statement.Kind == syntax.SecondaryRoles {
		return succeeded(), x.useRoles(statement)
	}
	parts, err := x.nameParts(statement.Name)
	if err != nil {
		return nil, err
	}
	switch statement.Kind {
	case syntax.WarehouseObject:
		// A warehouse that was never created is the default worker pool.
		x.session.warehouse = parts[len(parts)-1]
	default:
		kind := catalog.KindDatabase
		if statement.Kind == syntax.SchemaObject || statement.Kind == "" && len(parts) > 1 {
			kind = catalog.KindSchema
		}
		if err := x.useContainer(kind, parts); err != nil {
			return nil, sqlerr.Locate(err, statement.Name.Pos())
		}
	}
	return succeeded(), nil
}

func (x *execution) useContainer(kind catalog.Kind, name []string) error {
	object, err := x.catalog.Resolve(x.session.Context(), kind, name)
	if errors.Is(err, sqlerr.NotFound) && kind == catalog.KindSchema && name[len(name)-1] == metadata.InformationSchema {
		object = &catalog.Object{Kind: kind, Name: metadata.InformationSchema}
		object.Parent, err = x.catalog.ResolveParent(x.session.Context(), kind, name)
	}
	if err == nil {
		x.session.use(x.catalog, object)
	}
	return err
}

// use makes a database, schema or warehouse the current one. It ignores other objects.
func (s *Session) use(definitions *catalog.Snapshot, object *catalog.Object) {
	switch object.Kind {
	case catalog.KindDatabase:
		s.database, s.schema = object.Name, ""
		if definitions.Lookup(object.ID, catalog.KindSchema, catalog.PublicSchema) != nil {
			s.schema = catalog.PublicSchema
		}
	case catalog.KindSchema:
		if database := definitions.Get(object.Parent); database != nil {
			s.database, s.schema = database.Name, object.Name
		}
	case catalog.KindWarehouse:
		s.warehouse = object.Name
	}
}

// isUsing reports whether object is the current database, schema or warehouse.
func (s *Session) isUsing(definitions *catalog.Snapshot, object *catalog.Object) bool {
	current := map[catalog.Kind][]string{
		catalog.KindDatabase:  {s.database},
		catalog.KindSchema:    {s.database, s.schema},
		catalog.KindWarehouse: {s.warehouse},
		catalog.KindRole:      {s.role},
	}
	return slices.Equal(current[object.Kind], definitions.Path(object))
}

// forget stops using an object that the session has dropped. The definitions are from before that.
func (s *Session) forget(definitions *catalog.Snapshot, object *catalog.Object) {
	if !s.isUsing(definitions, object) {
		return
	}
	switch object.Kind {
	case catalog.KindDatabase:
		s.database, s.schema = "", ""
	case catalog.KindSchema:
		s.use(s.instance.catalog.Snapshot(), definitions.Get(object.Parent))
	case catalog.KindWarehouse:
		s.warehouse = ""
	}
}

// follow keeps using an object that the session has renamed.
func (s *Session) follow(definitions *catalog.Snapshot, old, renamed *catalog.Object) {
	switch {
	case !s.isUsing(definitions, old):
	case old.Kind == catalog.KindDatabase:
		s.database = renamed.Name
	case old.Kind == catalog.KindRole:
		s.role = renamed.Name
	default:
		s.use(definitions, renamed)
	}
}

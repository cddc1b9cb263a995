package statement

import (
	"slices"

	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/syntax"
	"github.com/dyntab/dyntab/planner"
	"github.com/dyntab/dyntab/planner/bind"
)

func (x *execution) createView(statement *syntax.CreateView) (*Result, error) {
	return x.create(catalog.KindView, &statement.Creation, func(c creation) error {
		if len(x.request.Parameters) > 0 {
			return sqlerr.At(statement.Pos(), sqlerr.Invalid, "the query of a view cannot have bind parameters")
		}
		var query *planner.Query
		context, err := x.chooseContext(c.object, func(stored catalog.Context) (err error) {
			query, err = planner.Plan(statement.Query, x.planningIn(x.catalog.ContextOf(c.object, stored)))
			return err
		})
		if err != nil {
			return err
		}
		if c.replaced != nil && dependsOn(query, c.replaced.ID) {
			return sqlerr.At(statement.Name.Pos(), sqlerr.Invalid, "view %s would read itself, which is a cycle", c.object.Name)
		}
		shape, err := x.shapeOfQuery(c.object, statement.Columns, query)
		if err != nil {
			return err
		}
		c.object.View = &catalog.View{
			Query: statement.Query.Text, Context: context, Columns: shape.Columns, Text: x.statementText(), Secure: statement.Secure,
		}
		if err := x.setOptions(c.object, statement.Options); err != nil {
			return err
		}
		return x.commitEdit(func(edit *catalog.Edit) error {
			if err := c.apply(edit); err != nil || !x.readsDynamicTable(query) {
				return err
			}
			return x.instance.checkAcyclic(edit.Snapshot, c.object)
		})
	})
}

func dependsOn(query *planner.Query, id catalog.ID) bool {
	return slices.ContainsFunc(query.Dependencies, func(d bind.Dependency) bool { return d.ID == uint64(id) })
}

func (x *execution) readsDynamicTable(query *planner.Query) bool {
	return slices.ContainsFunc(query.Dependencies, func(d bind.Dependency) bool {
		source := x.catalog.Get(catalog.ID(d.ID))
		return source != nil && source.Dynamic != nil
	})
}

package refresh

import (
	"slices"
	"sync"

	"github.com/dyntab/dyntab/internal/catalog"
)

// planCache keeps a plan for as long as the objects that it was bound to stay
// as they are, so that DDL on one table does not plan all the others again.
type planCache struct {
	mu    sync.Mutex
	plans map[catalog.ID]cachedPlan
	// surroundings are the objects other than tables and views. Any plan may depend on any of them.
	surroundings []*catalog.Object
	// compared is the last version of the catalog that was compared with surroundings, and matches the outcome.
	compared *catalog.Snapshot
	matches  bool
}

type cachedPlan struct {
	*tablePlan
	table   *catalog.Object
	sources []*catalog.Object
}

func (c *planCache) find(definitions *catalog.Snapshot, table *catalog.Object) *tablePlan {
	c.mu.Lock()
	defer c.mu.Unlock()
	cached, found := c.plans[table.ID]
	if !found || cached.table != table || !c.surrounds(definitions) || !allDefined(definitions, cached.sources) {
		return nil
	}
	return cached.tablePlan
}

// add takes a plan made under the latest definitions.
func (c *planCache) add(definitions *catalog.Snapshot, table *catalog.Object, p *tablePlan) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.plans == nil || !c.surrounds(definitions) {
		c.plans, c.surroundings = map[catalog.ID]cachedPlan{}, surroundingsOf(definitions)
		c.compared, c.matches = definitions, true
	}
	var sources []*catalog.Object
	for _, dependency := range p.Dependencies {
		if source := definitions.Get(catalog.ID(dependency.ID)); source != nil {
			sources = append(sources, source)
		}
	}
	c.plans[table.ID] = cachedPlan{p, table, sources}
}

func (c *planCache) remove(table catalog.ID) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.plans, table)
}

func (c *planCache) surrounds(definitions *catalog.Snapshot) bool {
	if c.compared != definitions {
		c.compared, c.matches = definitions, slices.Equal(c.surroundings, surroundingsOf(definitions))
	}
	return c.matches
}

func surroundingsOf(definitions *catalog.Snapshot) []*catalog.Object {
	var objects []*catalog.Object
	for object := range definitions.All() {
		if object.Table == nil && object.View == nil {
			objects = append(objects, object)
		}
	}
	return objects
}

func allDefined(definitions *catalog.Snapshot, objects []*catalog.Object) bool {
	return !slices.ContainsFunc(objects, func(object *catalog.Object) bool { return definitions.Get(object.ID) != object })
}

package refresh

import (
	"slices"
	"strings"
	"time"

	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/planner/bind"
	"github.com/dyntab/dyntab/planner/plan"
	"github.com/dyntab/dyntab/storage"
)

// graph is some dynamic tables and those upstream of them, under one version of the catalog.
type graph struct {
	refresher   *Refresher
	definitions *catalog.Snapshot
	// pastBoundaries includes the upstream tables that a refresh reads as they are.
	pastBoundaries bool

	nodes map[catalog.ID]*node
	// order has each node after its upstreams, and path the nodes still being added.
	order, path []*node
}

type node struct {
	table     *catalog.Object
	plan      *tablePlan
	planning  time.Duration
	upstreams []*node
	// position is in the graph's order, and isRead says that the node is another's upstream.
	position int
	isRead   bool
	// publish commits the first refresh of a table that is being created.
	publish func(*storage.Tx) error
	// backfill yields the rows that such a table takes its immutable region from.
	backfill plan.Node
	// followed says that the refresh has changed the table's columns.
	followed bool
	// err is why the table could not be planned or refreshed.
	err error
	turn
}

func (r *Refresher) newGraph(definitions *catalog.Snapshot) *graph {
	return &graph{refresher: r, definitions: definitions, nodes: map[catalog.ID]*node{}}
}

func dynamicTable(definitions *catalog.Snapshot, id catalog.ID) (*catalog.Object, error) {
	table := definitions.Get(id)
	if table == nil || table.Dynamic == nil {
		return nil, sqlerr.New(sqlerr.NotFound, "the dynamic table does not exist any more")
	}
	return table, nil
}

func (g *graph) addByID(id catalog.ID) (*node, error) {
	table, err := dynamicTable(g.definitions, id)
	if err != nil {
		return nil, err
	}
	return g.add(table)
}

// add puts a table and its upstreams in the graph. It fails only on a cycle.
func (g *graph) add(table *catalog.Object) (*node, error) {
	if n := g.nodes[table.ID]; n != nil {
		return n, g.checkNotOnPath(n)
	}
	n, start := &node{table: table}, time.Now()
	n.plan, n.err = g.refresher.plan(g.definitions, table)
	n.planning = time.Since(start)
	g.nodes[table.ID], g.path = n, append(g.path, n)
	for i := 0; n.err == nil && i < len(n.plan.Dependencies); i++ {
		if source := g.upstream(table, n.plan.Dependencies[i]); source != nil {
			upstream, err := g.add(source)
			if err != nil {
				return nil, err
			}
			n.upstreams, upstream.isRead = append(n.upstreams, upstream), true
		}
	}
	n.position = len(g.order)
	g.order, g.path = append(g.order, n), g.path[:len(g.path)-1]
	return n, nil
}

// upstream returns a source of table, if it is a dynamic table that must be refreshed first.
func (g *graph) upstream(table *catalog.Object, dependency bind.Dependency) *catalog.Object {
	source := g.definitions.Get(catalog.ID(dependency.ID))
	if source == nil || source.Dynamic == nil {
		return nil
	}
	if !g.pastBoundaries && (dependency.Boundary || standsAlone(source) || standsAlone(table)) {
		return nil
	}
	return source
}

func standsAlone(table *catalog.Object) bool { return table.Dynamic.Scheduler == "DISABLE" }

func (g *graph) checkNotOnPath(n *node) error {
	start := slices.Index(g.path, n)
	if start < 0 {
		return nil
	}
	var names []string
	for _, member := range g.path[start:] {
		names = append(names, member.table.Name)
	}
	return sqlerr.New(sqlerr.Invalid, "dynamic tables cannot form a cycle: %s reads %s", strings.Join(names, " reads "), n.table.Name)
}

// CheckAcyclic fails if a dynamic table, or one upstream of it, reads itself under the given definitions.
func (r *Refresher) CheckAcyclic(definitions *catalog.Snapshot, table *catalog.Object) error {
	g := r.newGraph(definitions)
	g.pastBoundaries = true
	_, err := g.add(table)
	return err
}

// reads reports whether the table's query reads a source, be it across a boundary.
func (n *node) reads(source catalog.ID) bool {
	return n.plan != nil && slices.ContainsFunc(n.plan.Dependencies, func(d bind.Dependency) bool { return d.ID == uint64(source) })
}

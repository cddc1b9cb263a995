package refresh

import (
	"cmp"

	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/lag"
)

// topology is a graph as package lag sees it. It never changes.
type topology struct {
	*graph
	// lags and suspensions are in the graph's order.
	lags        lag.Graph
	suspensions []lag.Suspension
}

// topologyOf returns the topology of all the dynamic tables in committed definitions.
func (r *Refresher) topologyOf(definitions *catalog.Snapshot) *topology {
	t := r.lastTopology.Load()
	if t == nil || t.definitions != definitions {
		t = r.newTopology(definitions)
		r.lastTopology.Store(t)
	}
	return t
}

func (r *Refresher) newTopology(definitions *catalog.Snapshot) *topology {
	g := r.newGraph(definitions)
	for table := range definitions.All() {
		if table.Dynamic != nil {
			g.addBreakingCycles(table)
		}
	}
	return g.topology()
}

func (g *graph) topology() *topology {
	t := &topology{graph: g, lags: make(lag.Graph, len(g.order))}
	for i, n := range t.order {
		dynamic := n.table.Dynamic
		t.lags[i] = lag.Table{Name: n.table.Name, Target: dynamic.TargetLag}
		if !dynamic.SuspendedOn.IsZero() {
			t.lags[i].Suspension = lag.Suspension{Reason: cmp.Or(dynamic.SuspendReason, catalog.SuspendedByUser), Since: dynamic.SuspendedOn}
		}
		for _, upstream := range n.upstreams {
			t.lags[i].Upstreams = append(t.lags[i].Upstreams, upstream.position)
		}
	}
	t.suspensions = t.lags.Suspensions()
	return t
}

// addBreakingCycles is add for a graph that must take every table. Those that lead into a cycle fail.
func (g *graph) addBreakingCycles(table *catalog.Object) {
	if _, err := g.add(table); err != nil {
		for _, n := range g.path {
			n.err, n.upstreams, n.position = err, nil, len(g.order)
			g.order = append(g.order, n)
		}
		g.path = nil
	}
}

// CheckLag fails if a table asks to be fresher than one that it reads. Review does so too, but only at the commit.
func (r *Refresher) CheckLag(definitions *catalog.Snapshot, table *catalog.Object) error {
	g := r.newGraph(definitions)
	n, err := g.add(table)
	if err != nil {
		return err
	}
	return g.topology().lags.Check(n.position)
}

// checkLags judges only the tables that are new or have a new lag or query, since DDL on a source is never refused.
func (t *topology) checkLags(before *topology) error {
	for i, n := range t.order {
		now := n.table.Dynamic
		if old := before.nodes[n.table.ID]; old != nil && old.table.Dynamic.TargetLag == now.TargetLag && old.table.Dynamic.Query == now.Query {
			continue
		}
		if err := t.lags.Check(i); err != nil {
			return err
		}
	}
	return nil
}

// CheckResumable fails if a table cannot be resumed because one upstream of it is suspended.
func (r *Refresher) CheckResumable(id catalog.ID) error {
	t := r.topologyOf(r.options.Catalog.Snapshot())
	n := t.nodes[id]
	for i := 0; n != nil && i < len(n.upstreams); i++ {
		if suspension := t.suspensions[n.upstreams[i].position]; !suspension.Active() {
			return sqlerr.New(sqlerr.Invalid, "cannot resume dynamic table %s: the upstream dynamic table %s is suspended; resume that first",
				n.table.Name, cmp.Or(suspension.Upstream, n.upstreams[i].table.Name))
		}
	}
	return nil
}

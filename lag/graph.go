package lag

import (
	"time"

	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/sqlerr"
)

// Graph is dynamic tables, each after its upstreams.
type Graph []Table

// Table is what scheduling needs to know of a dynamic table.
type Table struct {
	Name string
	// Target is zero if the scheduler is disabled.
	Target catalog.Lag
	// Upstreams are the positions of the tables that refresh before this one. A table read
	// through a refresh boundary is not among them, and one with SCHEDULER = DISABLE has no edges.
	Upstreams []int
	// Suspension is the table's own, and not one that it inherits.
	Suspension Suspension
	// Duration is how long a refresh of the table alone is expected to take.
	Duration time.Duration
}

// Suspension says why a table is not scheduled. The zero Suspension is that of an active table.
type Suspension struct {
	Reason catalog.SuspendReason `json:",omitzero"`
	Since  time.Time             `json:",omitzero"`
	// Upstream names the table that the suspension has spread from, if it has.
	Upstream string `json:",omitzero"`
}

// Active reports whether there is no suspension.
func (s Suspension) Active() bool { return s.Reason == "" }

// Code returns the reason as monitoring spells it.
func (s Suspension) Code() string {
	if s.Upstream != "" {
		return "UPSTREAM_" + string(s.Reason)
	}
	return string(s.Reason)
}

// Suspensions returns each table's own suspension, or else the oldest among its upstreams.
func (g Graph) Suspensions() []Suspension {
	all := make([]Suspension, len(g))
	for i, table := range g {
		if all[i] = table.Suspension; !all[i].Active() {
			continue
		}
		for _, upstream := range table.Upstreams {
			spread := all[upstream]
			if spread.Active() || !all[i].Active() && !spread.Since.Before(all[i].Since) {
				continue
			}
			if spread.Upstream == "" {
				spread.Upstream = g[upstream].Name
			}
			all[i] = spread
		}
	}
	return all
}

// Check fails if the table at a position asks to be fresher than one that it
// reads, or one that reads it asks to be fresher than it. The rule reaches
// through DOWNSTREAM tables, which have no lag of their own.
func (g Graph) Check(position int) error {
	// above[i] has the longest lag that the readers of i must allow for, and below[i] the shortest that i must serve.
	above, below := make([]*Table, len(g)), make([]*Table, len(g))
	for i := range g {
		if g[i].timed() {
			above[i], below[i] = &g[i], &g[i]
			continue
		}
		for _, upstream := range g[i].Upstreams {
			if slow := above[upstream]; slow != nil && (above[i] == nil || slow.Target.Duration > above[i].Target.Duration) {
				above[i] = slow
			}
		}
	}
	for i := len(g) - 1; i >= 0; i-- {
		fresh := below[i]
		if fresh == nil {
			continue
		}
		for _, upstream := range g[i].Upstreams {
			if slow := above[upstream]; (i == position || upstream == position) && slow != nil && slow.Target.Duration > fresh.Target.Duration {
				return sqlerr.New(sqlerr.Invalid, "the target lag of dynamic table %s (%s) must be at least that of %s (%s), which it reads",
					fresh.Name, fresh.Target, slow.Name, slow.Target)
			}
			if !g[upstream].timed() && (below[upstream] == nil || fresh.Target.Duration < below[upstream].Target.Duration) {
				below[upstream] = fresh
			}
		}
	}
	return nil
}

func (t *Table) timed() bool { return t.Target.Duration > 0 }

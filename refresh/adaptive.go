package refresh

import (
	"context"
	"time"

	"github.com/dyntab/dyntab/internal/catalog"
)

const (
	// smallWork is the number of rows below which neither way to refresh is worth choosing.
	smallWork = 10_000
	// suspectShare is the share of a source's rows, as a divisor, from which a change may cost as much as a rebuild.
	suspectShare = 20

	tooLarge = "The change was so large that rebuilding was cheaper."
)

// measureChange notes how many rows each source has gained and lost since the last refresh.
func (s *step) measureChange() error {
	for _, dependency := range s.node.plan.Dependencies {
		snapshot := s.sources[dependency.ID]
		if snapshot == nil {
			continue
		}
		info, _ := snapshot.Table(dependency.ID)
		s.sourceRows += info.Rows
		change := SourceChange{Source: catalog.ID(dependency.ID), Inserted: info.Rows, rows: info.Rows}
		if consumed, known := s.last.Frontier[dependency.ID]; known && consumed == info.Version {
			continue
		} else if known && consumed >= info.LogStart {
			var err error
			if change.Inserted, change.Deleted, err = snapshot.CountChanges(dependency.ID, consumed); err != nil {
				return err
			}
		}
		s.record.Changes = append(s.record.Changes, change)
	}
	return nil
}

// commitAdaptively is commit, except that a table in mode ADAPTIVE or AUTO rebuilds if that is cheaper.
//
// That is plain when the change is as large as the sources. But a few rows of a small
// table can touch all of a join, and counts do not show it. So a change to a fair
// share of any source gets half the time of a rebuild, and is then given up for one.
func (s *step) commitAdaptively(ctx context.Context) error {
	if err := s.measureChange(); err != nil {
		return err
	}
	if s.initial() || s.node.table.Dynamic.ConfiguredMode == catalog.Incremental {
		return s.commit(ctx)
	}
	changed, suspect := int64(0), false
	for _, change := range s.record.Changes {
		changed += change.Inserted + change.Deleted
		suspect = suspect || (change.Inserted+change.Deleted)*suspectShare >= change.rows
	}
	if !suspect || max(changed, s.sourceRows) < smallWork {
		return s.commit(ctx)
	}
	if changed < s.sourceRows {
		if done, err := s.commitWithinBudget(ctx); done {
			return err
		}
	}
	s.record.Action, s.record.ReinitReason = Reinitialize, tooLarge
	return s.commit(ctx)
}

// commitWithinBudget is not done if it has run for half as long as a rebuild would.
func (s *step) commitWithinBudget(ctx context.Context) (done bool, err error) {
	summary, err := summaryOf(s.latest, s.node.table.ID)
	if err != nil {
		return true, err
	}
	// A build of few rows took mostly fixed time, so this overestimates, and errs towards going on.
	rebuild := float64(summary.BuildTime) * float64(s.sourceRows) / float64(max(1, summary.BuildRows))
	limited, cancel := context.WithTimeout(ctx, max(minBudget, time.Duration(rebuild/2)))
	defer cancel()
	err = s.commit(limited)
	return err == nil || limited.Err() == nil || ctx.Err() != nil, err
}

// minBudget keeps a pause of the machine from passing for a large change.
const minBudget = 50 * time.Millisecond

package refresh

import (
	"context"
	"time"

	"github.com/dyntab/dyntab/internal/catalog"
)

const (
	// smallWork is the number of rows below which neither way to refresh is worth choosing.
	smallWork = 10_000
	// minBudget keeps a pause of the machine from passing for a large change.
	minBudget = 50 * time.Millisecond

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
// That is plain when the change is a large share of the sources. But replacing the
// rows of a small table can touch all of a join, or none of it, and counts do not show
// which. Such a change gets half the time of a rebuild, and is then given up for one.
func (s *step) commitAdaptively(ctx context.Context) error {
	if err := s.measureChange(); err != nil {
		return err
	}
	if s.initial() || s.node.table.Dynamic.ConfiguredMode == catalog.Incremental {
		return s.commit(ctx)
	}
	var changed, deleted int64
	var shares float64
	for _, change := range s.record.Changes {
		changed, deleted = changed+change.Inserted+change.Deleted, deleted+change.Deleted
		shares += float64(change.Inserted+change.Deleted) / float64(max(1, change.rows))
	}
	large := float64(changed) > s.breakEven()*float64(s.sourceRows)
	if deleted == 0 || !large && shares <= 1 || max(changed, s.sourceRows) < smallWork {
		return s.commit(ctx)
	}
	if !large {
		if done, err := s.commitWithinBudget(ctx); done {
			return err
		}
	}
	s.record.Action, s.record.ReinitReason = Reinitialize, tooLarge
	return s.commit(ctx)
}

// breakEven returns the size of a change, as a share of the sources' rows, that costs as much as
// a rebuild. It grows with the table's own size, since a rebuild must compare every stored row.
func (s *step) breakEven() float64 {
	const ofSmallTable = 0.4 // as the benchmark of large changes shows
	stored, _ := s.latest.Table(s.id)
	return ofSmallTable + (1-ofSmallTable)*min(1, float64(stored.Rows)/float64(max(1, s.sourceRows)))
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

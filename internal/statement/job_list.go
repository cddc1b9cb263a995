package statement

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/dyntab/dyntab/internal/catalog"
	"github.com/dyntab/dyntab/internal/sqlerr"
)

// What an instance keeps of jobs.
const (
	maxUnfinishedJobs = 10_000
	maxEndedJobs      = 10_000
	maxEndedJobBytes  = 64 << 20
)

// starter is who started a job, and with what rights.
type starter struct {
	user        catalog.ID
	owner, role string
	secondary   string
	allRoles    bool
}

func (s *Session) starter() starter {
	return starter{s.userID, s.owner, s.role, strings.Join(s.secondaryRoles, "\x00"), s.allRoles}
}

// jobList finds jobs by id: those that have not ended, and the latest that have.
type jobList struct {
	mu   sync.Mutex
	byID map[string]*Job
	// Both are oldest first. size is that of the results of ended.
	unfinished, ended []*Job
	size              int
}

func (l *jobList) add(job *Job) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.unfinished) == maxUnfinishedJobs {
		return sqlerr.New(sqlerr.Limit, "cannot start a job past the limit of %d that have not ended", maxUnfinishedJobs)
	}
	if l.byID == nil {
		l.byID = map[string]*Job{}
	}
	l.byID[job.ID], l.unfinished = job, append(l.unfinished, job)
	return nil
}

// retire notes that a job has ended, and makes room by forgetting the oldest others.
func (l *jobList) retire(job *Job) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.unfinished = slices.DeleteFunc(l.unfinished, func(other *Job) bool { return other == job })
	l.ended, l.size = append(l.ended, job), l.size+job.size()
	for len(l.ended) > maxEndedJobs || l.size > maxEndedJobBytes && len(l.ended) > 1 {
		oldest := l.ended[0]
		delete(l.byID, oldest.ID)
		l.ended[0] = nil
		l.ended, l.size = l.ended[1:], l.size-oldest.size()
	}
}

func (j *Job) size() (bytes int) {
	if j.table != nil {
		for _, batch := range j.table.Batches {
			bytes += batch.Size()
		}
	}
	return bytes
}

func (l *jobList) find(id string) *Job {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.byID[strings.ToLower(id)]
}

// runDeferred runs the jobs that a manual clock has held back, one at a time in the order of their start.
func (l *jobList) runDeferred(ctx context.Context) error {
	l.mu.Lock()
	jobs := slices.Clone(l.unfinished)
	l.mu.Unlock()
	for _, job := range jobs {
		if job.deferred.Load() && ctx.Err() == nil {
			_, _ = job.Wait(ctx) // Its failure is for its starter to hear of.
		}
	}
	return context.Cause(ctx)
}

package udf

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"
)

// Profile counts the calls of handlers during one statement. The zero value is ready, and safe for concurrent use.
type Profile struct {
	mu      sync.Mutex
	methods []MethodStats
	// outer is that of the statement which runs this one, or nil.
	outer *Profile
}

// MethodStats is the work of one method of one function's handler.
type MethodStats struct {
	Function, Method string
	Calls            int64
	// Time is summed over the workers, so it may exceed the statement's.
	Time time.Duration
}

type profileKey struct{}

// WithProfile returns a context under which handlers report to p, as well as to the profiles that ctx has.
func WithProfile(ctx context.Context, p *Profile) context.Context {
	p.outer, _ = ctx.Value(profileKey{}).(*Profile)
	return context.WithValue(ctx, profileKey{}, p)
}

// Record adds calls of a method, named as the handler names it, to the context's profile if it has one.
func (f *Function) Record(ctx context.Context, method string, calls int64, took time.Duration) {
	for p, _ := ctx.Value(profileKey{}).(*Profile); p != nil && calls > 0; p = p.outer {
		p.add(MethodStats{Function: f.Name, Method: method}, calls, took)
	}
}

func (p *Profile) add(stats MethodStats, calls int64, took time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	i, found := slices.BinarySearchFunc(p.methods, stats, func(a, b MethodStats) int {
		return cmp.Or(cmp.Compare(a.Function, b.Function), cmp.Compare(a.Method, b.Method))
	})
	if !found {
		p.methods = slices.Insert(p.methods, i, stats)
	}
	p.methods[i].Calls += calls
	p.methods[i].Time += took
}

// Methods returns the counts so far, by function and method.
func (p *Profile) Methods() []MethodStats {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.methods)
}

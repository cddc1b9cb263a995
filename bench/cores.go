package main

import (
	"fmt"
	"time"
)

// cores times the initialization of each TPC-H table on one core and on two. It needs taskset.
func (b *bench) cores() error {
	return b.withRig(0, func(r *rig) error {
		if err := b.defineTPCH(r); err != nil {
			return err
		}
		gains := map[*contest]ratio{}
		printHeader("Initialization", "One core, ms", "Two cores", "Faster by")
		r.ours.close()
		one, err := b.initializeOn("0", r)
		if err != nil {
			return err
		}
		r.ours.close()
		two, err := b.initializeOn("0,1", r)
		if err != nil {
			return err
		}
		for i, c := range r.contests {
			gains[c] = ratioOf(one[i], two[i])
			printRow(c.name, one[i], two[i], gains[c])
		}
		printRow("TPC-H, geometric mean", "", "", meanOverTPCH(r.contests, func(c *contest) ratio { return gains[c] }))
		return compareAll(r.ours, r.peer, r.contests)
	})
}

// initializeOn reopens our database on some cores, and replaces each table.
func (b *bench) initializeOn(cores string, r *rig) ([]time.Duration, error) {
	if err := r.ours.start(append([]string{"taskset", "-c", cores}, b.command(r.ours.dir, manualClock)...)); err != nil {
		return nil, fmt.Errorf("running on cores %s: %w", cores, err)
	}
	var times timings
	for _, c := range r.contests {
		if err := times.add(r.ours.define(c.query)); err != nil {
			return nil, err
		}
	}
	return times, nil
}

package main

import (
	"io/fs"
	"log"
	"path/filepath"
)

const (
	agingRounds = 200
	// The rounds that are compared are so many, after some to warm up and at the end.
	comparedRounds, warmUpRounds = 20, 4
	roundsPerDiskReading         = 25
)

// aging runs many rounds an hour apart, so that the day for which changes are kept passes early on.
func (b *bench) aging() error {
	return b.withRig(0, func(r *rig) error {
		if err := b.defineTPCH(r); err != nil {
			return err
		}
		early, late := r.onOrders(), r.onOrders()
		printHeader("After round", "Disk, MB")
		for number := 1; number <= agingRounds; number++ {
			contests := r.onOrders()
			if number > agingRounds-comparedRounds {
				contests = late
			} else if number > warmUpRounds && number <= warmUpRounds+comparedRounds {
				contests = early
			}
			if err := b.age(r, number, contests); err != nil {
				return err
			}
		}
		printComparison([]string{"Query", "Rounds 5 to 24, ms", "Rounds 181 to 200", "Ratio"}, early, late)
		return nil
	})
}

func (b *bench) age(r *rig, number int, contests []*contest) error {
	if _, err := r.ours.exec("ALTER SYSTEM ADVANCE CLOCK BY '1 hour'"); err != nil {
		return err
	}
	if err := r.write(r.rounds.count(b.share), new(writeTimes)); err != nil {
		return err
	}
	if err := refreshAll(r.ours, contests); err != nil || number%roundsPerDiskReading != 0 {
		return err
	}
	log.Printf("round %d", number)
	if err := compareAll(r.ours, r.peer, contests); err != nil {
		return err
	}
	printRow(number, r.ours.diskBytes()/1e6)
	return nil
}

// diskBytes leaves out the files that a compaction removes meanwhile.
func (d *dyntab) diskBytes() (size int64) {
	_ = filepath.Walk(d.dir, func(_ string, info fs.FileInfo, err error) error {
		if err == nil {
			size += info.Size()
		}
		return nil
	})
	return size
}

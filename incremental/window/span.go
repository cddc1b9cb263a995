package window

import (
	"bytes"
	"errors"

	"github.com/dyntab/dyntab/storage/arrangement"
)

// span is some rows of a partition to compute, and the context that they need.
// Its keys are inclusive. As a lower bound the partition stands for its own
// start, and as an upper bound nil stands for its end.
type span struct {
	partition []byte
	// The rows from from to to are computed, in the context from start to end.
	start, from, to, end []byte
	// The rows up to head and those from tail on are context too, unless that is nil.
	head, tail []byte
	// carry is the checkpoint at start, if there is one.
	carry []byte
}

// spanFinder turns the change of a step into the spans that it can affect.
type spanFinder struct {
	*Window
	change, both *arrangement.Cursor
	// affectedBefore and affectedAfter walk from a changed row to those that see
	// it, and seenBefore and seenAfter from a computed row to those that it sees.
	affectedBefore, affectedAfter, seenBefore, seenAfter probe
}

func (w *Window) newSpanFinder() *spanFinder {
	slacks := map[int]int64{}
	newProbe := func(r *reach, direction int, inverse bool) probe {
		return probe{layout: &w.layout, reach: r, direction: direction, inverse: inverse, slacks: slacks}
	}
	return &spanFinder{
		Window: w, change: w.rows.Change(), both: w.rows.Both(),
		affectedBefore: newProbe(&w.sight.ahead, backward, true),
		affectedAfter:  newProbe(&w.sight.back, forward, true),
		seenBefore:     newProbe(&w.sight.back, backward, false),
		seenAfter:      newProbe(&w.sight.ahead, forward, false),
	}
}

// each visits the spans in order. No row is computed in two of them.
func (f *spanFinder) each(visit func(*span) error) error {
	for f.change.First(); f.change.Valid(); {
		if err := f.eachIn(f.partition(f.change.Key()), visit); err != nil {
			return err
		}
	}
	return errors.Join(f.change.Err(), f.both.Err())
}

func (f *spanFinder) eachIn(partition []byte, visit func(*span) error) error {
	s := span{partition: partition, from: partition}
	var headStands, tailStands bool
	s.head, headStands = f.anchor(partition, f.sight.back.anchors, forward)
	s.tail, tailStands = f.anchor(partition, f.sight.ahead.anchors, backward)
	if headStands && tailStands {
		s.from, _ = f.walkBack(&f.affectedBefore, partition, f.change.Key(), nil)
		s.to = f.lastAffected(partition, f.change.Key())
	}
	for f.skipChanges(partition, s.to) {
		from, joins := f.walkBack(&f.affectedBefore, partition, f.change.Key(), s.to)
		if !joins {
			if err := visit(f.withContext(&s)); err != nil {
				return err
			}
			s.from = from
		}
		s.to = f.lastAffected(partition, f.change.Key())
	}
	return visit(f.withContext(&s))
}

// skipChanges moves past the changes up to last, and reports whether the partition has more.
func (f *spanFinder) skipChanges(partition, last []byte) bool {
	for ; within(f.change, partition); f.change.Next() {
		if isPast(f.change.Key(), last) {
			return true
		}
	}
	return false
}

// anchor walks in from one end of a partition until it has the rows that the anchors
// count, and returns the last. They stand if it has met no change on its way.
func (f *spanFinder) anchor(partition []byte, anchors []count, direction int) (last []byte, stands bool) {
	for _, anchor := range anchors {
		seek, step := f.both.SeekPrefix, f.both.Next
		if direction == backward {
			seek, step = f.both.SeekPrefixLast, f.both.Prev
		}
		for seek(partition); ; step() {
			if !f.both.Valid() || f.isChanged() {
				return nil, false
			}
			if anchor.field == everyRow || !f.isNull(f.both.Key(), anchor.field) {
				anchor.rows -= f.both.Weight()
			}
			if anchor.rows <= 0 {
				break
			}
		}
		if last == nil || bytes.Compare(f.both.Key(), last) == direction {
			last = f.both.Key()
		}
	}
	return last, true
}

func (f *spanFinder) isChanged() bool { return f.both.Weight() != f.both.OldWeight() }

// walkBack returns the first row that p covers before origin. If floor is not nil,
// it gives up and says so when it comes to that row.
func (f *spanFinder) walkBack(p *probe, partition, origin, floor []byte) (first []byte, atFloor bool) {
	if p.reach.all || len(origin) == len(partition) {
		return partition, true
	}
	if p.reach.isLocal() {
		return origin, false
	}
	p.start(origin)
	first = origin
	for ok := f.both.SeekBeforeWithin(partition, origin); ok; ok = f.both.Prev() {
		if floor != nil && bytes.Compare(f.both.Key(), floor) <= 0 {
			return first, true
		}
		if !p.covers(f.both) {
			break
		}
		first = f.both.Key()
	}
	return first, false
}

// walkAhead returns the last row that p covers after origin. For an inverse probe,
// each changed row that it meets becomes the origin.
func (f *spanFinder) walkAhead(p *probe, partition, origin []byte) (last []byte) {
	if p.reach.all || origin == nil {
		return nil
	}
	if p.reach.isLocal() && !p.inverse {
		return origin
	}
	p.start(origin)
	last = origin
	for f.both.SeekWithin(partition, origin); f.both.Next(); last = f.both.Key() {
		if p.inverse && f.isChanged() {
			p.start(f.both.Key())
		} else if !p.covers(f.both) {
			break
		}
	}
	return last
}

func (f *spanFinder) lastAffected(partition, changed []byte) []byte {
	if f.sight.running {
		return nil
	}
	return f.walkAhead(&f.affectedAfter, partition, changed)
}

func (f *spanFinder) withContext(s *span) *span {
	s.start, _ = f.walkBack(&f.seenBefore, s.partition, s.from, nil)
	s.end = f.walkAhead(&f.seenAfter, s.partition, s.to)
	if f.checkpoints != nil {
		s.start, s.carry = f.checkpoints.rewind(s.partition, s.start)
	}
	return s
}

func within(cursor *arrangement.Cursor, prefix []byte) bool {
	return cursor.Valid() && bytes.HasPrefix(cursor.Key(), prefix)
}

// isPast reports whether key lies beyond an upper bound of a span.
func isPast(key, last []byte) bool { return last != nil && bytes.Compare(key, last) > 0 }

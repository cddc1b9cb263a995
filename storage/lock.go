package storage

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/dyntab/dyntab/internal/sqlerr"
)

// NoTimeout makes Lock wait for as long as its context lasts.
const NoTimeout time.Duration = -1

// lockTable records which transaction holds each table, and which each waits for.
type lockTable struct {
	mu      sync.Mutex
	held    map[uint64]*tableLock
	waiting map[*Tx]uint64
}

type tableLock struct {
	holder *Tx
	// queue is in order of arrival. A lock is handed to its head, so nobody starves.
	queue []waiter
}

type waiter struct {
	tx      *Tx
	granted chan struct{}
}

// Lock takes a table's lock until the transaction ends. Whoever deletes or
// updates rows must hold it, and must have read them after taking it. It fails
// with sqlerr.Conflict after the timeout, or at once if waiting would be a deadlock.
func (tx *Tx) Lock(ctx context.Context, table uint64, timeout time.Duration) error {
	granted, err := tx.store.locks.request(tx, table)
	if granted == nil {
		return err
	}
	var expired <-chan time.Time
	if timeout != NoTimeout {
		expired = time.After(timeout)
	}
	select {
	case <-granted:
		return nil
	case <-ctx.Done():
		err = ctx.Err()
	case <-expired:
		err = sqlerr.New(sqlerr.Conflict, "lock timeout: another transaction held the table for more than the limit of %v", timeout)
	}
	tx.store.locks.withdraw(tx)
	return err
}

// RunsInside says that another transaction is set aside until tx ends, so that waiting for its locks is a deadlock.
func (tx *Tx) RunsInside(outer *Tx) { tx.outer = outer }

// request returns a channel to wait on, or nil if there is no need.
func (l *lockTable) request(tx *Tx, table uint64) (<-chan struct{}, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.held == nil {
		l.held, l.waiting = map[uint64]*tableLock{}, map[*Tx]uint64{}
	}
	lock := l.held[table]
	switch {
	case lock == nil:
		l.held[table], tx.locked = &tableLock{holder: tx}, append(tx.locked, table)
		return nil, nil
	case lock.holder == tx:
		return nil, nil
	case l.waitsFor(lock.holder, tx):
		return nil, sqlerr.New(sqlerr.Conflict, "deadlock: the table is locked by a transaction that waits for this one")
	}
	granted := make(chan struct{})
	lock.queue, l.waiting[tx] = append(lock.queue, waiter{tx, granted}), table
	return granted, nil
}

func (l *lockTable) waitsFor(tx, other *Tx) bool {
	for !other.holdsUp(tx) {
		table, waits := l.waiting[tx]
		if !waits {
			return false
		}
		tx = l.held[table].holder
	}
	return true
}

// holdsUp reports whether other is tx, or is set aside for it.
func (tx *Tx) holdsUp(other *Tx) bool { return tx != nil && (tx == other || tx.outer.holdsUp(other)) }

// withdraw takes tx out of its queue. If the lock was granted meanwhile, tx keeps it.
func (l *lockTable) withdraw(tx *Tx) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if table, waits := l.waiting[tx]; waits {
		lock := l.held[table]
		lock.queue = slices.DeleteFunc(lock.queue, func(w waiter) bool { return w.tx == tx })
		delete(l.waiting, tx)
	}
}

func (l *lockTable) releaseAll(tx *Tx) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, table := range tx.locked {
		lock := l.held[table]
		if len(lock.queue) == 0 {
			delete(l.held, table)
			continue
		}
		next := lock.queue[0]
		lock.holder, lock.queue, next.tx.locked = next.tx, lock.queue[1:], append(next.tx.locked, table)
		delete(l.waiting, next.tx)
		close(next.granted)
	}
	tx.locked = nil
}

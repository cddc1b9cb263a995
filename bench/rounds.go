package main

import (
	"fmt"
	"math/rand/v2"
	"slices"
)

// round is one transaction, as each engine is sent it.
type round struct {
	ours, peers []string
}

// both adds a statement that the engines spell alike.
func (r *round) both(statement string) {
	r.ours, r.peers = append(r.ours, statement), append(r.peers, statement)
}

// insert adds a load of the rows that a query now gives on the peer.
func (r *round) insert(peer *duckDB, table, query string) error {
	file, err := peer.export("new_"+table, query)
	r.ours = append(r.ours, copyInto(table, file))
	r.peers = append(r.peers, fmt.Sprintf("COPY %s FROM '%s' (HEADER)", table, file))
	return err
}

func transaction(statements []string) []string {
	return slices.Concat([]string{"BEGIN"}, statements, []string{"COMMIT"})
}

// apply commits the round on both engines, and records their times.
func (r *round) apply(ours *dyntab, peer *duckDB, ourTimes, peerTimes *timings) error {
	if err := peerTimes.add(peer.exec(transaction(r.peers)...)); err != nil {
		return err
	}
	return ourTimes.add(ours.exec(transaction(r.ours)...))
}

// keyPool deals out keys at random, from those in a table and those held out of it.
type keyPool struct {
	random          *rand.Rand
	present, absent []int64
}

func (b *bench) newKeyPool(keys []int64, heldOut int) *keyPool {
	p := &keyPool{random: rand.New(rand.NewPCG(b.seed, 0)), present: keys}
	p.absent = p.take(&p.present, heldOut)
	return p
}

// swap returns n keys to insert and n others to delete.
func (p *keyPool) swap(n int) (inserted, deleted []int64) {
	inserted, deleted = p.take(&p.absent, n), p.take(&p.present, n)
	p.present, p.absent = append(p.present, inserted...), append(p.absent, deleted...)
	return inserted, deleted
}

func (p *keyPool) take(from *[]int64, n int) []int64 {
	taken, keys := make([]int64, n), *from
	for i := range taken {
		at, last := p.random.IntN(len(keys)), len(keys)-1
		taken[i], keys[at], keys = keys[at], keys[last], keys[:last]
	}
	*from = keys
	return taken
}

// orderRounds makes rounds that insert some random orders with their line items, and delete as many.
type orderRounds struct {
	peer   *duckDB
	pool   *keyPool
	orders int
}

var orderTables = []tpchTable{{"orders", "o_orderkey"}, {"lineitem", "l_orderkey"}}

// holdOutOrders takes 2% of the orders out of the peer's tables, for rounds to insert.
func (b *bench) holdOutOrders(peer *duckDB) (*orderRounds, error) {
	keys, err := peer.integers("SELECT o_orderkey::BIGINT FROM orders ORDER BY 1")
	if err != nil {
		return nil, err
	}
	rounds := &orderRounds{peer: peer, pool: b.newKeyPool(keys, len(keys)/50), orders: len(keys)}
	for _, table := range orderTables {
		_, err := peer.exec(fmt.Sprintf("CREATE OR REPLACE TABLE %s AS FROM generated.%[1]s WHERE %s NOT IN %s ORDER BY %[2]s",
			table.name, table.key, inList(rounds.pool.absent)))
		if err != nil {
			return nil, err
		}
	}
	return rounds, nil
}

// count returns how many orders a share of them is.
func (o *orderRounds) count(share float64) int { return max(1, int(share*float64(o.orders))) }

// next returns a round that inserts so many orders, and deletes as many.
func (o *orderRounds) next(count int) (*round, error) {
	if count > len(o.pool.absent) {
		return nil, fmt.Errorf("a round can insert at most %d orders, not %d", len(o.pool.absent), count)
	}
	inserted, deleted := o.pool.swap(count)
	var r round
	for _, table := range orderTables {
		r.both(fmt.Sprintf("DELETE FROM %s WHERE %s IN %s", table.name, table.key, inList(deleted)))
		if err := r.insert(o.peer, table.name, fmt.Sprintf("FROM generated.%s WHERE %s IN %s", table.name, table.key, inList(inserted))); err != nil {
			return nil, err
		}
	}
	return &r, nil
}

package statement

import (
	"slices"

	"github.com/dyntab/dyntab/internal/catalog"
)

// KeyMemo is what the MySQL dialect remembers of a table's keys from one statement to
// the next. Only the holder of the table's lock may use it. It is discarded when the
// table is altered or our own SQL writes to it.
type KeyMemo struct {
	// Hashes has, by key, a hash of each value that a row holds or may have held.
	Hashes map[string]map[uint64]struct{}
	table  *catalog.Object
}

// memoOf is called before the snapshot is taken, so that a write which that misses discards the memo.
func (in *Instance) memoOf(table *catalog.Object) *KeyMemo {
	memo, known := in.keyMemos.LoadOrStore(table.ID, &KeyMemo{})
	if !known {
		latest := in.catalog.Snapshot()
		for id := range in.keyMemos.Range {
			if latest.Get(id.(catalog.ID)) == nil {
				in.keyMemos.Delete(id)
			}
		}
	}
	return memo.(*KeyMemo)
}

// discardMemos follows the commit of a transaction.
func (in *Instance) discardMemos(tx *transaction) {
	if tx.nativeWrites > 0 {
		for _, table := range tx.written {
			in.keyMemos.Delete(table.ID)
		}
	}
}

// KeyMemo returns the memo of a table that the statement has locked, or nil if it cannot be trusted.
// A key may be added to it only if fresh, which says that the statement sees just the committed rows.
func (a *Access) KeyMemo(table *catalog.Object) (memo *KeyMemo, fresh bool) {
	memo, tx := a.memos[table.ID], a.x.transaction()
	if memo == nil {
		return nil, false
	}
	if now := a.x.catalog.Get(table.ID); memo.table != now || tx.nativeWrites > 0 {
		memo.table, memo.Hashes = now, map[string]map[uint64]struct{}{}
	}
	if tx.nativeWrites > 0 {
		return nil, false
	}
	return memo, !slices.ContainsFunc(tx.written, func(written *catalog.Object) bool { return written.ID == table.ID })
}

package catalog

import (
	"encoding/binary"
	"encoding/json"
	"sync"
	"sync/atomic"

	"github.com/dyntab/dyntab/internal/sqlerr"
)

// Entry is a piece of the catalog as storage keeps it. A nil Value deletes the key.
type Entry struct {
	Key, Value []byte
}

// lastIDKey holds the highest id given out. Every other key is an object's id, in eight bytes.
const lastIDKey = "last id"

// Catalog is the current snapshot, and the way to the next. It is safe for concurrent use.
type Catalog struct {
	// publishing is held from before a storage commit until its snapshot is current.
	publishing sync.RWMutex
	current    atomic.Pointer[Snapshot]
	lastID     atomic.Uint64
}

// Load returns the catalog that was saved as these entries. A new database has none.
func Load(entries []Entry) (*Catalog, error) {
	loaded, snapshot := &Catalog{}, emptySnapshot()
	for _, entry := range entries {
		if string(entry.Key) == lastIDKey && len(entry.Value) == 8 {
			loaded.lastID.Store(binary.BigEndian.Uint64(entry.Value))
			continue
		}
		object := &Object{}
		if err := json.Unmarshal(entry.Value, object); err != nil {
			return nil, sqlerr.New(sqlerr.Corrupt, "catalog entry %x is damaged: %w", entry.Key, err)
		}
		if _, known := kinds[object.Kind]; !known {
			return nil, sqlerr.New(sqlerr.Corrupt, "catalog entry %s is of the unknown kind %q", object.Name, object.Kind)
		}
		if object.Dropped.Number != 0 {
			snapshot.dropped.Set(object)
			continue
		}
		snapshot.byID.Set(object)
		snapshot.byName.Set(object)
	}
	loaded.current.Store(snapshot)
	return loaded, nil
}

// Snapshot returns the latest definitions. To read rows as well, use Pin.
func (c *Catalog) Snapshot() *Snapshot { return c.current.Load() }

// Pin calls takeSnapshot while no edit is being committed, and returns the
// definitions that match the storage snapshot which it takes.
func (c *Catalog) Pin(takeSnapshot func()) *Snapshot {
	c.publishing.RLock()
	defer c.publishing.RUnlock()
	takeSnapshot()
	return c.Snapshot()
}

// Settled is Snapshot, but first waits for an edit that is being committed.
func (c *Catalog) Settled() *Snapshot { return c.Pin(func() {}) }

// NewID returns an id that no saved object has ever had.
func (c *Catalog) NewID() ID { return ID(c.lastID.Add(1)) }

// Commit applies edit to the latest snapshot and hands the outcome to save,
// which must write the entries, in one storage commit with whatever rows go with
// the changes. The new snapshot becomes current only if both succeed.
//
// Commits run one at a time, so do slow work, such as filling a table, beforehand.
func (c *Catalog) Commit(edit func(*Edit) error, save func([]Change, []Entry) error) error {
	c.publishing.Lock()
	defer c.publishing.Unlock()
	base := c.Snapshot()
	next := base.Edit()
	if err := edit(next); err != nil {
		return err
	}
	changes := next.ChangesSince(base)
	entries, err := c.encode(changes)
	if err != nil {
		return err
	}
	if err := save(changes, entries); err != nil {
		return err
	}
	c.current.Store(next.Snapshot)
	return nil
}

func (c *Catalog) encode(changes []Change) ([]Entry, error) {
	entries := []Entry{{Key: []byte(lastIDKey), Value: binary.BigEndian.AppendUint64(nil, c.lastID.Load())}}
	for _, change := range changes {
		if change.New == nil {
			entries = append(entries, Entry{Key: change.Old.ID.key()})
			continue
		}
		value, err := json.Marshal(change.New)
		if err != nil {
			return nil, sqlerr.New(sqlerr.Invalid, "cannot save %s %s: %w", change.New.Kind, change.New.Name, err)
		}
		entries = append(entries, Entry{Key: change.New.ID.key(), Value: value})
	}
	return entries, nil
}

func (id ID) key() []byte { return binary.BigEndian.AppendUint64(nil, uint64(id)) }

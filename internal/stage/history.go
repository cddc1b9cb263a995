package stage

import (
	"fmt"
	"io"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/dyntab/dyntab/storage"
)

// Status is how the load of a file ended, spelled as COPY INTO reports it.
type Status string

// The statuses.
const (
	Loaded          Status = "LOADED"
	PartiallyLoaded Status = "PARTIALLY_LOADED"
	LoadFailed      Status = "LOAD_FAILED"
)

// Load is what became of one file.
type Load struct {
	// Address tells the file from those of all other stores. Name is for people.
	Address string `json:"-"`
	Name    string
	Version
	Time time.Time
	// Table took the rows, and Pipe, unless 0, brought them.
	Table, Pipe uint64 `json:",omitzero"`

	Status                 Status
	RowsParsed, RowsLoaded int64
	ErrorLimit, Errors     int64  `json:",omitzero"`
	FirstError             string `json:",omitzero"`
	FirstErrorLine         int    `json:",omitzero"`
	FirstErrorColumn       string `json:",omitzero"`
}

// Version tells the content of a file from any other that it has had.
type Version struct {
	Size     int64
	Checksum string
	// Modified, unless zero, saves reading a file to know that it has not changed.
	Modified time.Time `json:",omitzero"`
}

// coarsestTick is how long some file systems give the same time to different writes.
const coarsestTick = 2 * time.Second

// VersionOf reads the whole file, unless its store knows its digest.
func VersionOf(file *Reader) (Version, error) {
	version := Version{Size: file.Size, Checksum: file.MD5}
	if file.MD5 != "" {
		return version, nil
	}
	if time.Since(file.Modified) > coarsestTick {
		version.Modified = file.Modified
	}
	digest := xxh3.New()
	_, err := io.CopyBuffer(digest, file.Stream(), make([]byte, min(file.Size+1, chunkSize)))
	version.Checksum = fmt.Sprintf("%x", digest.Sum128().Bytes())
	return version, err
}

// Matches reports whether a file still has this content.
func (v Version) Matches(store Store, info Info) (bool, error) {
	switch {
	case v.Size != info.Size:
		return false, nil
	case info.MD5 != "":
		return v.Checksum == info.MD5, nil
	case v.Modified.Equal(info.Modified):
		return true, nil
	}
	file, err := store.Open(info.Path)
	if err != nil {
		return false, err
	}
	defer release(file)
	now, err := VersionOf(file)
	return now.Checksum == v.Checksum, err
}

// History is the loads of tables and pipes as one transaction sees them: those of a
// snapshot, with its own on top. The zero History is that of a new transaction.
type History struct {
	own map[uint64]*ownLoads
}

type ownLoads struct {
	cleared   bool
	byAddress map[string]*Load
}

// HistoryLock is the id of the lock that whoever changes the history of a table holds.
// It is not the table's own, so that a load does not hold up other writers.
func HistoryLock(table uint64) uint64 { return table | 1<<63 }

// Find returns an owner's last load of a file, or nil.
func (h *History) Find(snapshot *storage.Snapshot, owner uint64, address string) (*Load, error) {
	if own := h.own[owner]; own != nil && (own.cleared || own.byAddress[address] != nil) {
		return own.byAddress[address], nil
	}
	return find[Load](snapshot, historySpace.key(owner, address))
}

// Add records loads in the transaction that wrote their rows. A savepoint does not take
// them back, so it must be the last step of a statement.
func (h *History) Add(tx *storage.Tx, owner uint64, loads []*Load) error {
	own := h.of(owner)
	for _, load := range loads {
		own.byAddress[load.Address] = load
		if err := save(tx, historySpace.key(owner, load.Address), load); err != nil {
			return err
		}
	}
	return nil
}

// Clear forgets all of an owner's loads. Like Add, it must be a statement's last step.
func (h *History) Clear(tx *storage.Tx, snapshot *storage.Snapshot, owner uint64) error {
	stored, err := hasAny(snapshot, historySpace.key(owner, ""))
	if err != nil {
		return err
	}
	if stored {
		tx.DeleteRecords(storage.StageRecord, historySpace.key(owner, ""))
	}
	own := h.of(owner)
	for address := range own.byAddress {
		tx.SetRecord(storage.StageRecord, historySpace.key(owner, address), nil)
	}
	clear(own.byAddress)
	own.cleared = true
	return nil
}

func (h *History) of(owner uint64) *ownLoads {
	if h.own == nil {
		h.own = map[uint64]*ownLoads{}
	}
	if h.own[owner] == nil {
		h.own[owner] = &ownLoads{byAddress: map[string]*Load{}}
	}
	return h.own[owner]
}

// Loads passes an owner's committed loads to visit.
func Loads(snapshot *storage.Snapshot, owner uint64, visit func(Load) error) error {
	return snapshot.Records(storage.StageRecord, historySpace.key(owner, ""), func(key, value []byte) error {
		load, err := decode[Load](value)
		if err != nil {
			return err
		}
		load.Address = nameIn(key)
		return visit(load)
	})
}

package stage

import (
	"encoding/binary"
	"encoding/json"
	"errors"

	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/storage"
)

// space is a sort of record. A key is the id of the object that owns it, a space, and a name.
type space byte

const (
	fileSpace    space = 'f' // path -> shelved
	chunkSpace   space = 'c' // content id and number -> bytes
	historySpace space = 'h' // address -> Load
	// draftSpace, of no owner, has the key prefix of each content that is still being written.
	draftSpace space = 'd'
)

func ownerKey(owner uint64) []byte { return binary.BigEndian.AppendUint64(nil, owner) }

func (s space) key(owner uint64, name string) []byte {
	return append(append(ownerKey(owner), byte(s)), name...)
}

func nameIn(key []byte) string { return string(key[len(fileSpace.key(0, "")):]) }

// Drop removes at commit the files and the load history of an object.
func Drop(tx *storage.Tx, owner uint64) { tx.DeleteRecords(storage.StageRecord, ownerKey(owner)) }

func decode[T any](value []byte) (record T, err error) {
	if err := json.Unmarshal(value, &record); err != nil {
		return record, sqlerr.New(sqlerr.Corrupt, "the record of a staged file is damaged: %w", err)
	}
	return record, nil
}

// find returns nil if there is no such record.
func find[T any](snapshot *storage.Snapshot, key []byte) (*T, error) {
	value, err := snapshot.Record(storage.StageRecord, key)
	if value == nil {
		return nil, err
	}
	return decode[*T](value)
}

func save(tx *storage.Tx, key []byte, record any) error {
	value, err := json.Marshal(record)
	if err == nil {
		tx.SetRecord(storage.StageRecord, key, value)
	}
	return err
}

func hasAny(snapshot *storage.Snapshot, prefix []byte) (bool, error) {
	found := errors.New("found")
	err := snapshot.Records(storage.StageRecord, prefix, func(_, _ []byte) error { return found })
	if errors.Is(err, found) {
		return true, nil
	}
	return false, err
}

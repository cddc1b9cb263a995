package stream

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math"
	"strings"

	"github.com/dyntab/dyntab/storage"
)

// StatementID is a query id. It spells out where its statement lies among the
// commits, so AT (STATEMENT => id) works in any session and after a restart, with nothing stored.
type StatementID struct {
	// Ran has the latest versions when the statement began and ended.
	Ran storage.Interval
	// Pending says that it left its changes in an open transaction.
	Pending bool
	// Label is that of its transaction, and Serial tells the statements of one transaction apart.
	Label, Serial uint32
}

// The id's 16 bytes are 5 of the first version, 4 of the distance to the last, 4 of the label and 3 of the serial.
const pendingDistance = math.MaxUint32

// String spells the id as a UUID is spelled.
func (id StatementID) String() string {
	distance := uint32(id.Ran.To - id.Ran.From)
	if id.Pending {
		distance = pendingDistance
	}
	b := binary.BigEndian.AppendUint64(nil, uint64(id.Ran.From))[3:]
	b = binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(b, distance), id.Label)
	b = append(b, byte(id.Serial>>16), byte(id.Serial>>8), byte(id.Serial))
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}

// ParseStatementID reads the id of a statement that had ended by a version.
func ParseStatementID(text string, latest storage.Version) (id StatementID, ok bool) {
	b, err := hex.DecodeString(strings.ReplaceAll(text, "-", ""))
	if err != nil || len(b) != 16 {
		return id, false
	}
	id.Ran.From = storage.Version(binary.BigEndian.Uint64(b) >> 24)
	id.Ran.To, id.Label, id.Serial = id.Ran.From, binary.BigEndian.Uint32(b[9:]), binary.BigEndian.Uint32(b[12:])&0xffffff
	distance := binary.BigEndian.Uint32(b[5:])
	if id.Pending = distance == pendingDistance; !id.Pending {
		id.Ran.To += storage.Version(distance)
	}
	return id, id.Ran.From > 0 && id.Ran.To <= latest
}

// version returns the version of a table just before the statement, or just after. If
// its transaction wrote to the table that is around the commit, whatever others did meanwhile.
func (id StatementID) version(snapshot *storage.Snapshot, table uint64, before bool) (storage.Version, error) {
	around := id.Ran
	if id.Pending {
		around.To = snapshot.Version()
	}
	commit, err := snapshot.FindCommit(table, around, func(c storage.Commit) bool { return c.Label == id.Label })
	if around = id.Ran; commit != nil {
		around = storage.Interval{From: commit.Version - 1, To: commit.Version}
	}
	if before {
		return around.From, err
	}
	return around.To, err
}

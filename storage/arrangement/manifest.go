package arrangement

import (
	"encoding/binary"
	"math"
)

// A key in the Store is an arrangement's id (4 bytes), a run's sequence number
// (8) and a page number (4). The largest numbers are kept for what describes
// the others, so that it is also written last.
const (
	fencesPage       = math.MaxUint32
	manifestSequence = math.MaxUint64
)

func storeKey(id int, sequence uint64, page uint32) []byte {
	key := binary.BigEndian.AppendUint32(make([]byte, 0, 16), uint32(id))
	key = binary.BigEndian.AppendUint64(key, sequence)
	return binary.BigEndian.AppendUint32(key, page)
}

func pageOf(key []byte) int { return int(binary.BigEndian.Uint32(key[len(key)-4:])) }

// manifest is the root of a stored arrangement.
type manifest struct {
	nextSequence uint64
	wasted       int64     // steps over cancelled entries since the last full merge
	runs         []runInfo // oldest first
}

const (
	manifestHeaderWords = 2
	runInfoWords        = 5
)

func (m *manifest) encode() []byte {
	words := []uint64{m.nextSequence, uint64(m.wasted)}
	for _, r := range m.runs {
		words = append(words, r.identity, r.sequence, uint64(r.pageCount), uint64(r.entries), uint64(r.bytes))
	}
	data := []byte{FormatVersion}
	for _, word := range words {
		data = binary.AppendUvarint(data, word)
	}
	return data
}

// parseManifest reads no data as an empty arrangement.
func parseManifest(data []byte) (manifest, error) {
	if len(data) == 0 {
		return manifest{}, nil
	}
	var words []uint64
	for rest := data[1:]; len(rest) > 0; {
		word, n := binary.Uvarint(rest)
		if n <= 0 {
			return manifest{}, ErrCorrupt
		}
		words, rest = append(words, word), rest[n:]
	}
	if data[0] != FormatVersion || len(words)%runInfoWords != manifestHeaderWords {
		return manifest{}, ErrCorrupt
	}
	m := manifest{nextSequence: words[0], wasted: int64(words[1])}
	for w := words[manifestHeaderWords:]; len(w) > 0; w = w[runInfoWords:] {
		if w[2] == 0 || w[2] >= fencesPage {
			return manifest{}, ErrCorrupt
		}
		m.runs = append(m.runs, runInfo{
			identity: w[0], sequence: w[1], pageCount: int(w[2]), entries: int64(w[3]), bytes: int64(w[4]),
		})
	}
	return m, nil
}

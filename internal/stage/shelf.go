package stage

import (
	"context"
	"crypto/md5"
	"crypto/rand"
	"encoding/binary"
	"encoding/hex"
	"hash"
	"io"
	"sync"

	"github.com/dyntab/dyntab/internal/clock"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/storage"
)

// chunkSize is how many bytes of a file one record holds.
const chunkSize = 256 << 10

// Shelf keeps the files of internal stages as records of the database, so they are as
// durable as its rows, in memory when it is, and go when their owner does.
type Shelf struct {
	store *storage.Store
	clock clock.Clock
	// replacing is held from reading a file's record until the commit that frees its content.
	replacing sync.Mutex
}

// shelved is the record of a file.
type shelved struct {
	Info
	Content string
}

// OpenShelf also frees the content of the files that a crash left half written.
func OpenShelf(store *storage.Store, clock clock.Clock) (*Shelf, error) {
	snapshot, tx := store.Snapshot(), store.Begin()
	defer snapshot.Close()
	defer tx.Rollback()
	drafts := 0
	err := snapshot.Records(storage.StageRecord, draftSpace.key(0, ""), func(key, _ []byte) error {
		drafts++
		abandon(tx, []byte(nameIn(key)))
		return nil
	})
	if err == nil && drafts > 0 {
		err = tx.Commit(context.Background())
	}
	return &Shelf{store: store, clock: clock}, err
}

func abandon(tx *storage.Tx, content []byte) {
	tx.DeleteRecords(storage.StageRecord, content)
	tx.SetRecord(storage.StageRecord, draftSpace.key(0, string(content)), nil)
}

// Of returns the files of a stage, table or user.
func (s *Shelf) Of(owner uint64) Store { return internal{s, owner} }

type internal struct {
	*Shelf
	owner uint64
}

func (s internal) chunkKey(content string, offset int64) []byte {
	return binary.BigEndian.AppendUint64(chunkSpace.key(s.owner, content), uint64(offset/chunkSize))
}

func (s internal) List(ctx context.Context, prefix string, visit func(Info) error) error {
	if err := CheckPrefix(prefix); err != nil {
		return err
	}
	snapshot := s.store.Snapshot()
	defer snapshot.Close()
	return snapshot.Records(storage.StageRecord, fileSpace.key(s.owner, prefix), func(key, value []byte) error {
		file, err := decode[shelved](value)
		if err != nil {
			return err
		}
		file.Path = nameIn(key)
		if err := visit(file.Info); err != nil {
			return err
		}
		return ctx.Err()
	})
}

func (s internal) Open(path string) (*Reader, error) {
	if err := checkPath(path); err != nil {
		return nil, err
	}
	snapshot := s.store.Snapshot()
	file, err := find[shelved](snapshot, fileSpace.key(s.owner, path))
	if file == nil {
		if snapshot.Close(); err == nil {
			err = errNoFile(path)
		}
		return nil, err
	}
	file.Path = path
	chunks := &chunkReader{internal: s, snapshot: snapshot, file: file}
	return &Reader{Info: file.Info, ReaderAt: chunks, Closer: chunks}, nil
}

// chunkReader holds a snapshot, so its file stays whole though it is replaced or removed.
type chunkReader struct {
	internal
	snapshot *storage.Snapshot
	file     *shelved

	mu sync.Mutex
	// latest is the chunk that starts at start, kept for small reads.
	latest []byte
	start  int64
}

func (r *chunkReader) ReadAt(buffer []byte, offset int64) (n int, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for n < len(buffer) {
		at := offset + int64(n)
		if at < 0 || at >= r.file.Size {
			return n, io.EOF
		}
		if start := at - at%chunkSize; r.latest == nil || r.start != start {
			r.start = start
			if r.latest, err = r.snapshot.Record(storage.StageRecord, r.chunkKey(r.file.Content, at)); err != nil {
				return n, err
			}
		}
		if at-r.start >= int64(len(r.latest)) {
			return n, sqlerr.New(sqlerr.Corrupt, "part of staged file '%s' is missing", r.file.Path)
		}
		n += copy(buffer[n:], r.latest[at-r.start:])
	}
	return n, nil
}

func (r *chunkReader) Close() error {
	r.snapshot.Close()
	return nil
}

func (s internal) Create(ctx context.Context, path string) (Writer, error) {
	if err := checkPath(path); err != nil {
		return nil, err
	}
	return &chunkWriter{internal: s, ctx: ctx, path: path, content: rand.Text(), digest: md5.New()}, nil
}

// chunkWriter commits each full chunk without a sync. The commit of the file's record syncs them all.
type chunkWriter struct {
	internal
	ctx           context.Context
	path, content string
	digest        hash.Hash
	chunk         []byte
	stored        int64
	ended         bool
}

func (w *chunkWriter) draftKey() []byte {
	return draftSpace.key(0, string(chunkSpace.key(w.owner, w.content)))
}

func (w *chunkWriter) Write(data []byte) (n int, err error) {
	for n < len(data) && err == nil {
		taken := min(len(data)-n, chunkSize-len(w.chunk))
		w.chunk, n = append(w.chunk, data[n:n+taken]...), n+taken
		if len(w.chunk) == chunkSize {
			tx := w.store.Begin()
			tx.SetRecord(storage.StageRecord, w.draftKey(), []byte{1})
			w.moveChunk(tx)
			err = tx.CommitUnsynced(w.ctx)
			tx.Rollback()
		}
	}
	return n, err
}

func (w *chunkWriter) moveChunk(tx *storage.Tx) {
	w.digest.Write(w.chunk)
	tx.SetRecord(storage.StageRecord, w.chunkKey(w.content, w.stored), w.chunk)
	w.chunk, w.stored = nil, w.stored+int64(len(w.chunk))
}

func (w *chunkWriter) Commit() error {
	err := w.replace(w.ctx, []string{w.path}, func(tx *storage.Tx) error {
		w.moveChunk(tx)
		tx.SetRecord(storage.StageRecord, w.draftKey(), nil)
		info := Info{Size: w.stored, Modified: w.clock.Now(), MD5: hex.EncodeToString(w.digest.Sum(nil))}
		return save(tx, fileSpace.key(w.owner, w.path), shelved{Info: info, Content: w.content})
	})
	w.ended = err == nil
	return err
}

func (w *chunkWriter) Discard() {
	if w.ended || w.stored == 0 {
		return
	}
	w.ended = true
	tx := w.store.Begin()
	defer tx.Rollback()
	abandon(tx, chunkSpace.key(w.owner, w.content))
	_ = tx.CommitUnsynced(context.WithoutCancel(w.ctx)) // Otherwise the next OpenShelf frees it.
}

func (s internal) Remove(ctx context.Context, paths ...string) error {
	return s.replace(ctx, paths, func(*storage.Tx) error { return nil })
}

// replace removes files, and commits that together with what add writes.
func (s internal) replace(ctx context.Context, paths []string, add func(*storage.Tx) error) error {
	s.replacing.Lock()
	defer s.replacing.Unlock()
	snapshot, tx := s.store.Snapshot(), s.store.Begin()
	defer snapshot.Close()
	defer tx.Rollback()
	for _, path := range paths {
		old, err := find[shelved](snapshot, fileSpace.key(s.owner, path))
		if err != nil {
			return err
		}
		if old == nil {
			continue
		}
		tx.SetRecord(storage.StageRecord, fileSpace.key(s.owner, path), nil)
		for offset := int64(0); offset < old.Size; offset += chunkSize {
			tx.SetRecord(storage.StageRecord, s.chunkKey(old.Content, offset), nil)
		}
	}
	if err := add(tx); err != nil {
		return err
	}
	return tx.Commit(ctx)
}

package stage

import (
	"context"
	"crypto/md5"
	"encoding/binary"
	"encoding/hex"
	"io"

	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/storage"
)

// Verify reads every file of every owner, and compares it with its digest.
func (s *Shelf) Verify(ctx context.Context) error {
	snapshot := s.store.Snapshot()
	defer snapshot.Close()
	return snapshot.Records(storage.StageRecord, nil, func(key, value []byte) error {
		if space(key[len(ownerKey(0))]) != fileSpace {
			return ctx.Err()
		}
		file, err := decode[*shelved](value)
		if err != nil {
			return err
		}
		file.Path = nameIn(key)
		chunks, digest := &chunkReader{internal: internal{s, binary.BigEndian.Uint64(key)}, snapshot: snapshot, file: file}, md5.New()
		if _, err := io.Copy(digest, io.NewSectionReader(chunks, 0, file.Size)); err != nil {
			return err
		}
		if hex.EncodeToString(digest.Sum(nil)) != file.MD5 {
			return sqlerr.New(sqlerr.Corrupt, "staged file '%s' does not match its digest", file.Path)
		}
		return nil
	})
}

package stage

import (
	"context"
	"crypto/md5"
	"encoding/hex"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dyntab/dyntab/internal/sqlerr"
)

// Store is a set of files. It is safe for concurrent use.
type Store interface {
	// List passes the files whose paths start with prefix to visit, always in the same order.
	List(ctx context.Context, prefix string, visit func(Info) error) error
	// Open fails with sqlerr.NotFound if there is no such file. The caller closes the result.
	Open(path string) (*Reader, error)
	// Create starts a file, which replaces any other of that path once it is committed.
	Create(ctx context.Context, path string) (Writer, error)
	// Remove removes those of the files that exist.
	Remove(ctx context.Context, paths ...string) error
}

// Info describes a file.
type Info struct {
	Path     string `json:"-"`
	Size     int64
	Modified time.Time
	// MD5 is in hex. It is "" if the store would have to read the file to know it.
	MD5 string
}

// Tag changes whenever the file does, and costs no reading.
func (i Info) Tag() string {
	if i.MD5 != "" {
		return i.MD5
	}
	return strconv.FormatInt(i.Modified.UnixNano(), 16) + "-" + strconv.FormatInt(i.Size, 16)
}

// Reader is an open file. It is safe for concurrent use.
type Reader struct {
	Info
	io.ReaderAt
	io.Closer
}

// Stream reads the file from its start.
func (r *Reader) Stream() io.Reader { return io.NewSectionReader(r, 0, r.Size) }

// Writer is a file in the making, which nobody else sees yet.
type Writer interface {
	io.Writer
	// Commit makes the file visible and durable.
	Commit() error
	// Discard abandons the file. After Commit it does nothing.
	Discard()
}

// Write makes a whole file.
func Write(ctx context.Context, store Store, path string, fill func(io.Writer) error) error {
	w, err := store.Create(ctx, path)
	if err != nil {
		return err
	}
	defer w.Discard()
	if err := fill(w); err != nil {
		return err
	}
	return w.Commit()
}

// Stat describes one file.
func Stat(store Store, path string) (Info, error) {
	file, err := store.Open(path)
	if err != nil {
		return Info{}, err
	}
	return file.Info, file.Close()
}

// digestLimit keeps the cost of a listing in step with the number of files, and not with their size.
const digestLimit = 1 << 20

// Digest returns a file's MD5, or "" if it is too large to read for that, or cannot be read.
func Digest(store Store, info Info) string {
	if info.MD5 != "" || info.Size > digestLimit {
		return info.MD5
	}
	file, err := store.Open(info.Path)
	if err != nil {
		return ""
	}
	defer func() { _ = file.Close() }() // Nothing was written.
	content := make([]byte, min(file.Size, digestLimit))
	if n, _ := file.ReadAt(content, 0); int64(n) < file.Size {
		return ""
	}
	sum := md5.Sum(content)
	return hex.EncodeToString(sum[:])
}

// CheckPrefix refuses a path, or the start of one, that could lead out of a store.
func CheckPrefix(prefix string) error {
	parts := strings.FieldsFunc(prefix, func(r rune) bool { return r == '/' || r == '\\' })
	if slices.Contains(parts, "..") || strings.HasPrefix(prefix, "/") || strings.ContainsRune(prefix, 0) {
		return errOutside(prefix)
	}
	return nil
}

func checkPath(path string) error {
	if err := CheckPrefix(path); err != nil {
		return err
	}
	if parts := strings.Split(path, "/"); slices.Contains(parts, "") || slices.Contains(parts, ".") {
		return sqlerr.New(sqlerr.Invalid, "'%s' is not a valid path for a file in a stage", path)
	}
	return nil
}

func errOutside(path string) error {
	return sqlerr.New(sqlerr.Denied, "path '%s' leads outside the stage: a path cannot leave the stage's folder", path)
}

func errNoFile(path string) error {
	return sqlerr.New(sqlerr.NotFound, "file '%s' does not exist", path)
}

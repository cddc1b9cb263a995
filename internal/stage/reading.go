package stage

import (
	"errors"
	"io"
	"sync/atomic"
)

// Reading is a file that remembers a failure to fetch its bytes. Whoever parses them may take that
// for a fault of their content, and a file is skipped for good only if its content is to blame.
type Reading struct {
	io.ReaderAt
	failure atomic.Pointer[error]
}

// ReadAt implements io.ReaderAt.
func (r *Reading) ReadAt(buffer []byte, offset int64) (int, error) {
	n, err := r.ReaderAt.ReadAt(buffer, offset)
	if err != nil && offset >= 0 && !errors.Is(err, io.EOF) {
		r.failure.CompareAndSwap(nil, new(err))
	}
	return n, err
}

// Err returns the first failure, if there was one.
func (r *Reading) Err() error {
	if failure := r.failure.Load(); failure != nil {
		return *failure
	}
	return nil
}

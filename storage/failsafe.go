package storage

import (
	"errors"
	"strings"
	"sync/atomic"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// failsafeFS keeps from Pebble the failures that it cannot survive. When a write of its
// log, manifest or folder fails, Pebble panics with its locks in disorder, which can end the
// process. When a flush fails, it tries again for ever while commits wait.
//
// So the first failed write halts the store. From then on the folder stays as it is, just as
// if the process had crashed, and Pebble finishes what it was doing in memory.
type failsafeFS struct {
	vfs.FS
	health *health
	// memory has the files that were made since the halt.
	memory *vfs.MemFS
	// refusals counts the compactions since the halt.
	refusals atomic.Int64
}

// The categories under which Pebble creates sorted files.
const (
	flushing   vfs.DiskWriteCategory = "pebble-memtable-flush"
	compacting vfs.DiskWriteCategory = "pebble-compaction"
)

func newFailsafeFS(disk vfs.FS, h *health) *failsafeFS {
	return &failsafeFS{FS: disk, health: h, memory: vfs.NewMem()}
}

// attempt makes a change unless the store has halted, and reports whether it was made.
func (fs *failsafeFS) attempt(change func() error) bool {
	return !fs.health.halted() && fs.health.haltOn(change()) == nil
}

func (fs *failsafeFS) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	// Pebble makes the marker that names a new manifest before it syncs their folder, so a crash could keep only the marker.
	if strings.HasPrefix(fs.PathBase(name), "marker.manifest.") {
		fs.attempt(func() error { return syncFolder(fs.FS, fs.PathDir(name)) })
	}
	return fs.create(name, category, func() (vfs.File, error) { return fs.FS.Create(name, category) })
}

func (fs *failsafeFS) ReuseForWrite(old, name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	return fs.create(name, category, func() (vfs.File, error) { return fs.FS.ReuseForWrite(old, name, category) })
}

func (fs *failsafeFS) create(name string, category vfs.DiskWriteCategory, onDisk func() (vfs.File, error)) (file vfs.File, err error) {
	made := fs.attempt(func() error {
		file, err = onDisk()
		return err
	})
	sorted := strings.HasSuffix(name, ".sst")
	switch {
	case made && sorted:
		return &sortedFile{File: file, fs: fs, name: name}, nil
	case made:
		return unfailingFile{file, fs}, nil
	case !sorted || category == flushing || category == compacting && fs.health.stalled.Load():
		return fs.memory.Create(fs.PathBase(name), category)
	case category == compacting:
		// Nobody waits for it, and it may not fit in memory. Pebble will try again at once.
		time.Sleep(time.Millisecond << min(fs.refusals.Add(1)/4, 10))
	}
	return nil, fs.health.err()
}

// holder returns where a file is, and its name there.
func (fs *failsafeFS) holder(name string) (vfs.FS, string) {
	if fs.health.halted() {
		if _, err := fs.memory.Stat(fs.PathBase(name)); err == nil {
			return fs.memory, fs.PathBase(name)
		}
	}
	return fs.FS, name
}

func (fs *failsafeFS) Open(name string, options ...vfs.OpenOption) (vfs.File, error) {
	holder, name := fs.holder(name)
	return holder.Open(name, options...)
}

func (fs *failsafeFS) Stat(name string) (vfs.FileInfo, error) {
	holder, name := fs.holder(name)
	return holder.Stat(name)
}

func (fs *failsafeFS) OpenDir(name string) (vfs.File, error) {
	folder, err := fs.FS.OpenDir(name)
	if err != nil {
		return nil, err
	}
	return unfailingFile{folder, fs}, nil
}

// List is called as Pebble opens. If that failed late, it would leave compactions running on what it had freed.
func (fs *failsafeFS) List(dir string) ([]string, error) {
	names, err := fs.FS.List(dir)
	if fs.health.haltOn(err) != nil {
		return nil, nil
	}
	return names, nil
}

// Remove keeps everything on the disk after a halt, since the manifest there may still need it.
func (fs *failsafeFS) Remove(name string) error {
	if fs.health.halted() {
		return fs.memory.RemoveAll(fs.PathBase(name))
	}
	return fs.FS.Remove(name)
}

func (fs *failsafeFS) Rename(old, name string) error {
	fs.attempt(func() error { return fs.FS.Rename(old, name) })
	return nil
}

// unfailingFile is a file or folder that Pebble writes and does not read back.
type unfailingFile struct {
	vfs.File
	fs *failsafeFS
}

func (f unfailingFile) Write(data []byte) (int, error) {
	f.fs.attempt(func() error {
		_, err := f.File.Write(data)
		return err
	})
	return len(data), nil
}

func (f unfailingFile) Sync() error {
	f.fs.attempt(f.File.Sync)
	return nil
}

func (f unfailingFile) SyncData() error {
	f.fs.attempt(f.File.SyncData)
	return nil
}

func (f unfailingFile) SyncTo(length int64) (full bool, _ error) {
	f.fs.attempt(func() (err error) {
		full, err = f.File.SyncTo(length)
		return err
	})
	return full, nil
}

func (f unfailingFile) Stat() (vfs.FileInfo, error) {
	info, err := f.File.Stat()
	if f.fs.health.haltOn(err) != nil {
		return f.fs.memory.Stat("/") // Only the size is used, for statistics.
	}
	return info, nil
}

func (f unfailingFile) Close() error {
	_ = f.fs.health.haltOn(f.File.Close()) // The store reports it.
	return nil
}

// sortedFile is read back, so Pebble must learn of its failures. It then abandons the file.
type sortedFile struct {
	vfs.File
	fs     *failsafeFS
	name   string
	failed bool
}

func (f *sortedFile) note(err error) error {
	f.failed = f.failed || err != nil
	return f.fs.health.haltOn(err)
}

func (f *sortedFile) Write(data []byte) (int, error) {
	n, err := f.File.Write(data)
	return n, f.note(err)
}

func (f *sortedFile) Sync() error { return f.note(f.File.Sync()) }

func (f *sortedFile) SyncData() error { return f.note(f.File.SyncData()) }

func (f *sortedFile) SyncTo(length int64) (bool, error) {
	full, err := f.File.SyncTo(length)
	return full, f.note(err)
}

// Close removes a failed file, which may be what has filled the disk.
func (f *sortedFile) Close() error {
	err := f.note(f.File.Close())
	if f.failed {
		return errors.Join(f.fs.health.err(), f.fs.FS.Remove(f.name))
	}
	return err
}

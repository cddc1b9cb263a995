package stage

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"

	"github.com/dyntab/dyntab/internal/sqlerr"
)

// Folder is the Store of the regular files under a directory. Every access goes through
// an os.Root, so a symbolic link is followed only while it stays inside.
type Folder string

// draftPrefix starts the name of a file that is still being written.
const draftPrefix = ".dyntab-draft-"

func (f Folder) openRoot() (*os.Root, error) {
	root, err := os.OpenRoot(string(f))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, sqlerr.New(sqlerr.NotFound, "folder '%s' does not exist", string(f))
	}
	return root, explain(err, string(f))
}

func isMissing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// explain turns an error of the file system into one about a path. It leaves nil alone.
func explain(err error, name string) error {
	switch {
	case err == nil:
		return nil
	case isMissing(err):
		return errNoFile(name)
	case strings.HasSuffix(err.Error(), "path escapes from parent"): // Package os does not export this error.
		return errOutside(name)
	default:
		return sqlerr.New(sqlerr.Invalid, "%w", err)
	}
}

// release closes what was only read.
func release(handle interface{ Close() error }) { _ = handle.Close() }

// List implements Store. It holds the names of one directory at each level, and leaves out links to directories.
func (f Folder) List(ctx context.Context, prefix string, visit func(Info) error) error {
	if err := CheckPrefix(prefix); err != nil {
		return err
	}
	root, err := f.openRoot()
	if err != nil {
		return err
	}
	defer release(root)
	dir, start := path.Split(prefix)
	if dir != "" {
		dir = strings.TrimPrefix(path.Clean(dir)+"/", "./")
	}
	return walk(ctx, root, dir, start, visit)
}

// walk visits what is under those entries of dir whose names have a start. Unless it is "", dir ends with a slash.
func walk(ctx context.Context, root *os.Root, dir, start string, visit func(Info) error) error {
	if info, err := root.Stat(dir + "."); isMissing(err) || err == nil && !info.IsDir() {
		return nil
	}
	inner, err := root.OpenRoot(dir + ".")
	if err != nil {
		return explain(err, dir)
	}
	defer release(inner)
	names, err := namesIn(inner, start)
	if err != nil {
		return explain(err, dir)
	}
	for _, name := range names {
		info, err := inner.Lstat(name)
		if err == nil && info.Mode()&fs.ModeSymlink != 0 {
			if info, err = root.Stat(dir + name); err != nil || info.IsDir() {
				continue
			}
		}
		switch {
		case isMissing(err): // It was removed a moment ago.
			err = nil
		case err != nil:
			err = explain(err, dir+name)
		case info.IsDir():
			err = walk(ctx, root, dir+name+"/", "", visit)
		case info.Mode().IsRegular():
			err = visit(Info{Path: dir + name, Size: info.Size(), Modified: info.ModTime()})
		}
		if err != nil {
			return err
		}
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	return nil
}

func namesIn(dir *os.Root, start string) ([]string, error) {
	handle, err := dir.Open(".")
	if err != nil {
		return nil, err
	}
	defer release(handle)
	names, err := handle.Readdirnames(-1)
	names = slices.DeleteFunc(names, func(name string) bool {
		return !strings.HasPrefix(name, start) || strings.HasPrefix(name, draftPrefix)
	})
	slices.Sort(names)
	return names, err
}

// Open implements Store.
func (f Folder) Open(name string) (*Reader, error) {
	if err := checkPath(name); err != nil {
		return nil, err
	}
	root, err := f.openRoot()
	if err != nil {
		return nil, err
	}
	defer release(root)
	return openRegular(root.OpenFile, name)
}

// openRegular does not wait for the writer of a named pipe, as a plain open would.
func openRegular(open func(string, int, fs.FileMode) (*os.File, error), name string) (*Reader, error) {
	file, err := open(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, explain(err, name)
	}
	info, err := file.Stat()
	if err == nil && info.Mode().IsRegular() {
		return &Reader{Info: Info{Path: name, Size: info.Size(), Modified: info.ModTime()}, ReaderAt: file, Closer: file}, nil
	}
	release(file)
	if err != nil {
		return nil, explain(err, name)
	}
	return nil, sqlerr.New(sqlerr.Invalid, "'%s' is not a regular file", name)
}

// Create implements Store. It makes the directories that are missing.
func (f Folder) Create(_ context.Context, name string) (Writer, error) {
	if err := checkPath(name); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(string(f), 0o755); err != nil {
		return nil, sqlerr.New(sqlerr.Invalid, "%w", err)
	}
	root, err := f.openRoot()
	if err != nil {
		return nil, err
	}
	d := &draft{root: root, name: name, draft: path.Join(path.Dir(name), draftPrefix+rand.Text())}
	if _, err = root.Stat(path.Dir(name)); isMissing(err) {
		err = root.MkdirAll(path.Dir(name), 0o755)
	}
	if err == nil {
		d.File, err = root.Create(d.draft)
	}
	if err != nil {
		release(root)
		return nil, explain(err, name)
	}
	return d, nil
}

// draft is written under a hidden name, and renamed when it is whole.
type draft struct {
	*os.File
	root        *os.Root
	name, draft string
}

func (d *draft) Commit() error {
	defer d.Discard()
	if err := errors.Join(d.Sync(), d.Close()); err != nil {
		return explain(err, d.name)
	}
	if err := d.root.Rename(d.draft, d.name); err != nil {
		return explain(err, d.name)
	}
	if dir, err := d.root.Open(path.Dir(d.name)); err == nil {
		_ = dir.Sync() // Not every system can sync a directory.
		release(dir)
	}
	return nil
}

func (d *draft) Discard() {
	// After Commit, all three find nothing left to do.
	_, _, _ = d.Close(), d.root.Remove(d.draft), d.root.Close()
}

// Remove implements Store.
func (f Folder) Remove(ctx context.Context, names ...string) error {
	root, err := f.openRoot()
	if err != nil {
		return err
	}
	defer release(root)
	for _, name := range names {
		if err := errors.Join(checkPath(name), ctx.Err()); err != nil {
			return err
		}
		if err := root.Remove(name); err != nil && !isMissing(err) {
			return explain(err, name)
		}
	}
	return nil
}

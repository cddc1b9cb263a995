package stage

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/dyntab/dyntab/internal/sqlerr"
)

// LocalPath returns the path that text, which may be a file:// URL, names on this machine.
func LocalPath(text string) (string, error) {
	switch scheme, rest, isURL := strings.Cut(text, "://"); {
	case isURL && !strings.EqualFold(scheme, "file"):
		return "", sqlerr.New(sqlerr.Unsupported, "a %s:// URL is not supported: use an internal stage, or a local folder such as 'file:///data'", scheme)
	case isURL:
		text = rest
	}
	if text == "" {
		return "", sqlerr.New(sqlerr.Invalid, "the path is empty")
	}
	if rest, inHome := strings.CutPrefix(text, "~/"); inHome {
		home, err := os.UserHomeDir()
		return filepath.Join(home, rest), err
	}
	return text, nil
}

// Machine is the Store of all the files that the process can reach, by their own paths. It
// confines nothing, so it is for administrators. In place of a prefix, List takes a path or a glob.
type Machine struct{}

// List implements Store. It is an error if no file matches.
func (Machine) List(ctx context.Context, pattern string, visit func(Info) error) error {
	paths := []string{pattern}
	switch info, err := os.Stat(pattern); {
	case err == nil && info.IsDir():
		return sqlerr.New(sqlerr.Invalid, "'%s' is a folder; name its files, as in '%s'", pattern, filepath.Join(pattern, "*.csv"))
	case errors.Is(err, fs.ErrPermission):
		return explain(err, pattern)
	case err != nil:
		if paths, err = filepath.Glob(pattern); err != nil {
			return sqlerr.New(sqlerr.Invalid, "file pattern '%s': %w", pattern, err)
		}
	}
	outcome := errNoFile(pattern)
	for _, path := range paths {
		info, err := os.Stat(path)
		if err != nil {
			return explain(err, path)
		}
		if info.IsDir() || strings.HasPrefix(info.Name(), draftPrefix) {
			continue
		}
		if outcome = visit(Info{Path: path, Size: info.Size(), Modified: info.ModTime()}); outcome != nil || ctx.Err() != nil {
			break
		}
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	return outcome
}

// Open implements Store.
func (Machine) Open(path string) (*Reader, error) { return openRegular(os.OpenFile, path) }

// Create implements Store.
func (Machine) Create(ctx context.Context, path string) (Writer, error) {
	return Folder(filepath.Dir(path)).Create(ctx, filepath.Base(path))
}

// Remove implements Store.
func (Machine) Remove(_ context.Context, paths ...string) error {
	for _, path := range paths {
		if err := os.Remove(path); err != nil && !isMissing(err) {
			return explain(err, path)
		}
	}
	return nil
}

package statement

import (
	"cmp"
	"context"
	"errors"
	"io"
	"path"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/gzip"

	"github.com/dyntab/dyntab/internal/access"
	"github.com/dyntab/dyntab/internal/load"
	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/stage"
	"github.com/dyntab/dyntab/internal/syntax"
	"github.com/dyntab/dyntab/internal/vector"
)

func (x *execution) stageCommand(command *syntax.StageCommand) (*Result, error) {
	privilege := access.Read
	if command.Verb == "PUT" || command.Verb == "REMOVE" {
		privilege = access.Write
	}
	s, err := x.resolver().site(command.Stage, privilege)
	if err != nil {
		return nil, err
	}
	options := &optionSet{}
	if options.values, err = x.settingsOf(command.Options); err != nil {
		return nil, err
	}
	options.number("PARALLEL", 0) // It changes no result.
	if command.Verb == "PUT" {
		return x.put(command.Local, s, options)
	}
	options.narrow(s)
	if err := options.finish(command.Verb); err != nil {
		return nil, err
	}
	switch command.Verb {
	case "GET":
		return x.get(s, command.Local)
	case "LIST":
		return x.list(s), nil
	default:
		return x.remove(s)
	}
}

// eachAsRow passes a row for each of a site's files to emit, a batch at a time.
func (s *site) eachAsRow(ctx context.Context, headings string, row func(stage.Info) []any, emit func(*vector.Batch) error) error {
	rows := reportOf(headings)
	err := s.each(ctx, func(file stage.Info) error {
		if rows.add(row(file)...); rows.rows.Len() < vector.BatchSize {
			return nil
		}
		full := rows.rows
		rows = reportOf(headings)
		return emit(full)
	})
	if err != nil || rows.rows.Len() == 0 {
		return err
	}
	return emit(rows.rows)
}

func (x *execution) list(s *site) *Result {
	const headings = "name, size NUMBER, md5, last_modified"
	list := func(ctx context.Context, emit func(*vector.Batch) error) error {
		return s.eachAsRow(ctx, headings, func(file stage.Info) []any {
			return []any{s.label + file.Path, file.Size, unlessZero(stage.Digest(s, file)), file.Modified.UTC().Format(listedTime)}
		}, emit)
	}
	x.streaming = true
	result := streamedResult(x.ctx, reportOf(headings).columns, func(ctx context.Context, emit func(*vector.Batch) error) error {
		defer x.finish()
		return list(ctx, emit)
	})
	result.again = list
	return result
}

const listedTime = "Mon, 2 Jan 2006 15:04:05 GMT"

func (x *execution) remove(s *site) (*Result, error) {
	files, err := s.all(x.ctx)
	if err != nil || len(files) == 0 {
		return reportOf("name, result").outcome(0), err
	}
	removed, paths := reportOf("name, result"), make([]string, len(files))
	for i, file := range files {
		paths[i] = file.Path
		removed.add(s.label+file.Path, "removed")
	}
	return removed.outcome(0), s.Remove(x.ctx, paths...)
}

// copyBytes is io.Copy that can be cancelled.
func copyBytes(ctx context.Context, to io.Writer, file *stage.Reader) (err error) {
	for from := file.Stream(); err == nil; err = cmp.Or(err, ctx.Err()) {
		_, err = io.CopyN(to, from, 1<<20)
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

func (x *execution) get(s *site, local string) (*Result, error) {
	folder, err := x.localPath(local)
	if err != nil {
		return nil, err
	}
	files, err := s.all(x.ctx)
	if err == nil && len(files) == 0 {
		err = sqlerr.New(sqlerr.NotFound, "no file to get exists under '%s%s'", s.label, s.prefix)
	}
	got := reportOf("file, size NUMBER, status, message")
	for i := 0; i < len(files) && err == nil; i++ {
		// A file keeps its path below the prefix, so that two of one name do not meet.
		name, below := strings.CutPrefix(files[i].Path, s.prefix+"/")
		if dir, _ := path.Split(s.prefix); !below {
			name = strings.TrimPrefix(name, dir)
		}
		got.add(name, files[i].Size, "DOWNLOADED", "")
		err = s.read(files[i].Path, func(file *stage.Reader, _ load.Input) error {
			return stage.Write(x.ctx, stage.Folder(folder), name, func(w io.Writer) error { return copyBytes(x.ctx, w, file) })
		})
	}
	return got.outcome(0), err
}

// upload is the options of PUT.
type upload struct {
	compress, overwrite bool
	// declared is SOURCE_COMPRESSION.
	declared string
}

func (x *execution) put(local string, to *site, options *optionSet) (*Result, error) {
	how := upload{
		compress: options.flag("AUTO_COMPRESS", true), overwrite: options.flag("OVERWRITE", false),
		declared: options.take("SOURCE_COMPRESSION", oneOf("AUTO_DETECT", "GZIP", "BZ2", "BROTLI", "ZSTD", "DEFLATE", "RAW_DEFLATE", "NONE"), "AUTO_DETECT"),
	}
	from, err := x.resolver().site(syntax.Location{Path: local}, access.Read)
	if err = cmp.Or(err, options.finish("PUT")); err != nil {
		return nil, err
	}
	sent := reportOf("source, target, source_size NUMBER, target_size NUMBER, source_compression, target_compression, status, message")
	files, err := from.all(x.ctx)
	for i := 0; i < len(files) && err == nil; i++ {
		err = from.read(files[i].Path, func(file *stage.Reader, _ load.Input) error { return how.put(x.ctx, file, to, sent) })
	}
	return sent.outcome(0), err
}

func (u upload) put(ctx context.Context, file *stage.Reader, to *site, sent *report) error {
	source, before := filepath.Base(file.Path), u.declared
	if before == "AUTO_DETECT" {
		before = load.CompressionIn(load.Input{Name: file.Path, Size: file.Size, Data: file})
	}
	target, after := source, before
	if u.compress && before == "NONE" {
		target, after = source+".gz", "GZIP"
	}
	name := path.Join(to.prefix, target)
	switch _, err := stage.Stat(to, name); {
	case u.overwrite, errors.Is(err, sqlerr.NotFound):
	case err != nil:
		return err
	default:
		sent.add(source, target, file.Size, 0, before, after, "SKIPPED", "a file of this name exists; set OVERWRITE = TRUE to replace it")
		return nil
	}
	stored := &countingWriter{}
	err := stage.Write(ctx, to, name, func(w io.Writer) error {
		if stored.to = w; after == before {
			return copyBytes(ctx, stored, file)
		}
		compressor := gzip.NewWriter(stored)
		return cmp.Or(copyBytes(ctx, compressor, file), compressor.Close())
	})
	sent.add(source, target, file.Size, stored.bytes, before, after, "UPLOADED", "")
	return err
}

type countingWriter struct {
	to    io.Writer
	bytes int64
}

func (c *countingWriter) Write(data []byte) (int, error) {
	n, err := c.to.Write(data)
	c.bytes += int64(n)
	return n, err
}

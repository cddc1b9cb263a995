package load

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"

	"github.com/dyntab/dyntab/internal/progress"
	"github.com/dyntab/dyntab/internal/sqlerr"
)

// sampleSize is how many bytes from the start of a file detection looks at.
const sampleSize = 256 << 10

const byteOrderMark = "\uFEFF"

// Glob returns the files that a path or a pattern names, in order. It is an error if there are none.
func Glob(pattern string) ([]string, error) {
	pattern = strings.TrimPrefix(pattern, "file://")
	if strings.Contains(pattern, "://") {
		return nil, sqlerr.New(sqlerr.Unsupported, "loading from '%s' is not supported: only local files are", pattern)
	}
	if info, err := os.Stat(pattern); err == nil && info.IsDir() {
		return nil, sqlerr.New(sqlerr.Invalid, "'%s' is a folder; name its files, as in '%s'", pattern, filepath.Join(pattern, "*.csv"))
	} else if err == nil {
		return []string{pattern}, nil
	} else if errors.Is(err, fs.ErrPermission) {
		return nil, sqlerr.New(sqlerr.Invalid, "%w", err)
	}
	paths, err := filepath.Glob(pattern)
	if err != nil {
		return nil, sqlerr.New(sqlerr.Invalid, "file pattern '%s': %w", pattern, err)
	}
	paths = slices.DeleteFunc(paths, func(path string) bool {
		info, err := os.Stat(path)
		return err == nil && info.IsDir()
	})
	if len(paths) == 0 {
		return nil, sqlerr.New(sqlerr.NotFound, "file '%s' does not exist", pattern)
	}
	return paths, nil
}

// source is the text of a file: decompressed, and in UTF-8 unless the file is damaged.
type source struct {
	*bufio.Reader
	// undecided says that the sample was all ASCII, so what follows may yet turn out to be Windows-1252.
	undecided bool
	closers   []io.Closer
}

// startLoading begins the task of reading a file once through.
func startLoading(ctx context.Context, path string) *progress.Task {
	var size int64
	if info, err := os.Stat(path); err == nil {
		size = info.Size()
	}
	return progress.Start(ctx, "loading "+filepath.Base(path), progress.Bytes, size)
}

// openSource counts the bytes that it reads from the file into task, which may be nil.
func openSource(path string, format *Format, task *progress.Task) (*source, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	s := &source{closers: []io.Closer{file}}
	s.wrap(task.Reader(file))
	if err := s.decompress(format.compression); err != nil {
		s.close()
		return nil, err
	}
	if err := s.decode(format); err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

func (s *source) close() {
	for _, closer := range slices.Backward(s.closers) {
		_ = closer.Close() // Nothing was written.
	}
}

func (s *source) wrap(r io.Reader) { s.Reader = bufio.NewReaderSize(r, sampleSize) }

// sample returns the next bytes without consuming them.
func (s *source) sample() ([]byte, error) {
	sample, err := s.Peek(sampleSize)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return sample, err
}

func (s *source) decompress(method string) error {
	sample, err := s.sample()
	if err != nil {
		return err
	}
	startsWith := func(magic string) bool { return method == "AUTO" && bytes.HasPrefix(sample, []byte(magic)) }
	var reader io.ReadCloser
	switch {
	case method == "GZIP" || startsWith("\x1f\x8b"):
		reader, err = gzip.NewReader(s.Reader)
	case method == "BZ2" || startsWith("BZh") && bytes.Index(sample, []byte("1AY&SY")) == 4:
		reader = io.NopCloser(bzip2.NewReader(s.Reader))
	case method == "DEFLATE" || startsWith("\x78\x9c"):
		reader, err = zlib.NewReader(s.Reader)
	case method == "RAW_DEFLATE":
		reader = flate.NewReader(s.Reader)
	case method == "ZSTD" || startsWith("\x28\xb5\x2f\xfd"):
		var decoder *zstd.Decoder
		if decoder, err = zstd.NewReader(s.Reader, zstd.WithDecoderConcurrency(1)); err == nil {
			reader = decoder.IOReadCloser()
		}
	case startsWith("PK\x03\x04") || startsWith("\xd0\xcf\x11\xe0"):
		return sqlerr.New(sqlerr.Unsupported, "a spreadsheet or ZIP archive is not supported; save the table as CSV")
	case startsWith("PAR1\x15"):
		return sqlerr.New(sqlerr.Unsupported, "Parquet is not supported; save the table as CSV")
	default:
		return nil
	}
	if err == nil {
		s.closers = append(s.closers, reader)
		s.wrap(reader)
	}
	return err
}

func (s *source) decode(format *Format) error {
	sample, err := s.sample()
	if err != nil {
		return err
	}
	name := format.encoding
	if format.detect && !format.given["ENCODING"] {
		name = detectEncoding(sample)
		s.undecided = name == "UTF8" && utf8.RuneCount(sample) == len(sample)
	}
	if name != "UTF8" {
		s.wrap(lookupEncoding(name).NewDecoder().Reader(s.Reader))
	}
	if sample, err = s.sample(); err == nil && format.skipByteOrderMark && bytes.HasPrefix(sample, []byte(byteOrderMark)) {
		_, err = s.Discard(len(byteOrderMark))
	}
	return err
}

func detectEncoding(sample []byte) string {
	var zeros [2]int // at even and at odd positions
	for i, b := range sample {
		if b == 0 {
			zeros[i%2]++
		}
	}
	switch text := string(sample); {
	case strings.HasPrefix(text, "\xff\xfe\x00\x00") || strings.HasPrefix(text, "\x00\x00\xfe\xff"):
		return "UTF32"
	case strings.HasPrefix(text, "\xff\xfe") || strings.HasPrefix(text, "\xfe\xff"):
		return "UTF16"
	case zeros[1] > len(text)/8 && zeros[1] > 4*zeros[0]:
		return "UTF16LE"
	case zeros[0] > len(text)/8 && zeros[0] > 4*zeros[1]:
		return "UTF16BE"
	case strings.HasPrefix(text, byteOrderMark) || mostlyUTF8(text):
		return "UTF8"
	default:
		return "WINDOWS1252"
	}
}

// mostlyUTF8 tells UTF-8 with a little damage, which must be reported, from another encoding.
func mostlyUTF8(text string) bool {
	balance := 0
	for _, r := range text {
		if r == utf8.RuneError {
			balance--
		} else if r >= utf8.RuneSelf {
			balance++
		}
	}
	return balance >= 0
}

// lookupEncoding finds an encoding by Snowflake's name for it, or returns nil.
func lookupEncoding(name string) encoding.Encoding {
	switch name {
	case "UTF16", "UTF16BE":
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	case "UTF16LE":
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case "UTF32", "UTF32BE":
		return utf32.UTF32(utf32.BigEndian, utf32.UseBOM)
	case "UTF32LE":
		return utf32.UTF32(utf32.LittleEndian, utf32.UseBOM)
	}
	label := strings.NewReplacer("WINDOWS", "windows-", "ISO8859", "iso-8859-", "ISO2022", "iso-2022-",
		"EUC", "euc-", "KOI8", "koi8-", "SHIFTJIS", "shift_jis").Replace(name)
	found, err := htmlindex.Get(label)
	if err != nil || found == encoding.Replacement {
		return nil
	}
	return found
}

package load

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"errors"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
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

// source is the text of a file: decompressed, and in UTF-8 unless the file is damaged.
type source struct {
	*bufio.Reader
	// undecided says that the sample was all ASCII, so what follows may yet turn out to be Windows-1252.
	undecided  bool
	closers    []io.Closer
	sampleSize int
}

// openSource counts the bytes that it reads from the file into task, which may be nil.
func openSource(input Input, format *Format, task *progress.Task) (*source, error) {
	// A small file's sample is all of it, however much decoding makes it grow.
	s := &source{sampleSize: int(min(sampleSize, 4*input.Size+64))}
	s.wrap(task.Reader(io.NewSectionReader(input.Data, 0, input.Size)))
	compression := format.compression
	if compression == "AUTO" {
		compression = CompressionIn(input)
	}
	if err := s.decompress(compression); err != nil {
		s.close()
		return nil, err
	}
	if err := s.decode(format); err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

// ReadText returns all of a file's text, with its compression and encoding detected. It refuses more than limit bytes.
func ReadText(input Input, limit int64) (string, error) {
	file := &File{input: input}
	s, err := openSource(input, Detected(), nil)
	if err != nil {
		return "", file.Explain(err)
	}
	defer s.close()
	text, err := io.ReadAll(io.LimitReader(s, limit+1))
	if int64(len(text)) > limit {
		err = sqlerr.New(sqlerr.Limit, "it is past the limit of %d bytes", limit)
	}
	if err != nil {
		return "", file.Explain(err)
	}
	return string(text), nil
}

func (s *source) close() {
	for _, closer := range slices.Backward(s.closers) {
		_ = closer.Close() // Nothing was written.
	}
}

func (s *source) wrap(r io.Reader) { s.Reader = bufio.NewReaderSize(r, s.sampleSize) }

// sample returns the next bytes without consuming them.
func (s *source) sample() ([]byte, error) {
	sample, err := s.Peek(s.sampleSize)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return sample, err
}

// CompressionIn returns the compression that a file has, or NONE. That of Parquet is its own.
func CompressionIn(input Input) string {
	start := make([]byte, 10)
	n, _ := input.Data.ReadAt(start, 0) // Reading the file reports any failure.
	switch start, named := string(start[:n]), compressionOf(input.Name); {
	case strings.HasPrefix(start, "\x1f\x8b"):
		return "GZIP"
	case strings.HasPrefix(start, "BZh") && strings.Index(start, "1AY&SY") == 4:
		return "BZ2"
	case strings.HasPrefix(start, "\x78\x9c"):
		return "DEFLATE"
	case strings.HasPrefix(start, "\x28\xb5\x2f\xfd"):
		return "ZSTD"
	case strings.HasPrefix(start, parquetMagic+"\x15"):
		return string(Parquet)
	case named == "BROTLI" || named == "RAW_DEFLATE" || named == "DEFLATE": // Their start need not show it.
		return named
	default:
		return "NONE"
	}
}

func (s *source) decompress(method string) error {
	sample, err := s.sample()
	if err != nil {
		return err
	}
	var reader io.ReadCloser
	switch {
	case method == "GZIP":
		reader, err = gzip.NewReader(s.Reader)
	case method == "BZ2":
		reader = io.NopCloser(bzip2.NewReader(s.Reader))
	case method == "DEFLATE":
		reader, err = zlib.NewReader(s.Reader)
	case method == "BROTLI":
		reader = io.NopCloser(brotli.NewReader(s.Reader))
	case method == "RAW_DEFLATE":
		reader = flate.NewReader(s.Reader)
	case method == "ZSTD":
		var decoder *zstd.Decoder
		if decoder, err = zstd.NewReader(s.Reader, zstd.WithDecoderConcurrency(1)); err == nil {
			reader = decoder.IOReadCloser()
		}
	case bytes.HasPrefix(sample, []byte("PK\x03\x04")) || bytes.HasPrefix(sample, []byte("\xd0\xcf\x11\xe0")):
		return sqlerr.New(sqlerr.Unsupported, "a spreadsheet or ZIP archive is not supported; save the table as CSV")
	case method == string(Parquet):
		return sqlerr.New(sqlerr.Data, "it is a Parquet file that is cut short, or needs TYPE = PARQUET")
	default:
		return nil
	}
	if err == nil {
		s.closers, s.sampleSize = append(s.closers, reader), sampleSize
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

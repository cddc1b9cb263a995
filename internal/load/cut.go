package load

import (
	"context"
	"errors"
	"io"
	"path/filepath"
	"strings"

	"github.com/dyntab/dyntab/internal/progress"
	"github.com/dyntab/dyntab/internal/sqlerr"
)

const (
	// pieceSize is about how much text one goroutine splits at a time.
	pieceSize = 1 << 20
	// maxRecordSize keeps a quote that is never closed from drawing a whole file into memory.
	maxRecordSize = 64 << 20
)

// cutter takes whole records from the start of text, which starts on line, and says how many
// bytes and lines they have. With atEOF it must take some. It returns false to stop.
type cutter func(text string, line int, atEOF bool) (taken, lines int, more bool)

// cutText passes the file's text to cut, with more each time that it takes nothing.
func (f *File) cutText(ctx context.Context, cut cutter) error {
	source, err := openSource(f.input, &f.format, progress.Start(ctx, "loading "+filepath.Base(f.input.Name), progress.Bytes, f.input.Size))
	if err != nil {
		return err
	}
	defer source.close()
	text, line, atEOF := "", 1, false
	for taken := 0; ctx.Err() == nil; {
		if len(text) > maxRecordSize && taken == 0 {
			err := sqlerr.New(sqlerr.Limit, "the record is longer than the limit of %d MiB; is a quote or bracket not closed?", maxRecordSize>>20)
			return f.locate(err, ", line %d", line)
		}
		if !atEOF {
			if text, atEOF, err = source.extend(text); err != nil {
				return f.locate(err, ", line %d", line)
			}
		}
		if text == "" {
			return nil
		}
		var lines int
		var more bool
		if taken, lines, more = cut(text, line, atEOF); !more {
			break
		}
		text, line = text[taken:], line+lines
	}
	return ctx.Err()
}

// extend returns text with the next piece after it. A long text doubles, so that scanning it again stays linear.
func (s *source) extend(text string) (longer string, atEOF bool, err error) {
	var all strings.Builder
	for wanted := len(text) + max(pieceSize, len(text)); all.Len() < wanted && err == nil; {
		var next []byte
		if next, err = s.Peek(min(s.Size(), wanted-max(all.Len(), len(text)))); all.Len() == 0 {
			if err != nil {
				wanted = len(text) + len(next)
			}
			all.Grow(wanted)
			all.WriteString(text)
		}
		all.Write(next)
		_, _ = s.Discard(len(next)) // They are buffered.
	}
	if errors.Is(err, io.EOF) {
		return all.String(), true, nil
	}
	return all.String(), false, err
}

// wholeRecords returns the bytes and lines up to the end of the last record that is sure to be whole.
func (s *scanner) wholeRecords() (taken, lines int) {
	if s.atEOF {
		return len(s.text), 0
	}
	if end, sure := s.skim(); sure {
		return end, strings.Count(s.text[:end], "\n")
	}
	size, first := len(s.text), s.nextLine
	for err := error(nil); !errors.Is(err, errShort); {
		err = s.next()
	}
	return size - len(s.text), s.nextLine - first
}

// skim finds the last line feed that ends a record by jumping from quote to quote, many times faster
// than splitting. It is not sure if the format or the text has anything else that can move a record's end.
func (s *scanner) skim() (end int, sure bool) {
	format, text := s.format, s.text
	switch {
	case format.recordDelimiter != "" && format.recordDelimiter != "\n", len(format.fieldDelimiter) != 1, format.enclosedEscape != "":
		return 0, false
	case format.unenclosedEscape != "" && strings.Contains(text, format.unenclosedEscape):
		return 0, false
	case format.detect && strings.Contains(text, "\r") && strings.Count(text[:len(text)-1], "\r") != strings.Count(text, "\r\n"):
		return 0, false
	}
	delimiter := format.fieldDelimiter[0]
	for outside := 0; ; {
		opening := len(text)
		if i := strings.Index(text[outside:], format.quote); i >= 0 && format.quote != "" {
			opening = outside + i
		}
		if i := strings.LastIndexByte(text[outside:opening], '\n'); i >= 0 {
			end = outside + i + 1
		}
		if opening == len(text) {
			return end, true
		}
		// A doubled quote reads as one field that ends where another starts.
		if opening > outside && text[opening-1] != delimiter && text[opening-1] != '\n' {
			return 0, false
		}
		length := strings.IndexByte(text[opening+1:], text[opening])
		if outside = opening + length + 2; length < 0 || outside+1 >= len(text) {
			return end, true
		}
		if after := text[outside]; after != delimiter && after != '\n' && after != text[opening] && text[outside:outside+2] != "\r\n" {
			return 0, false
		}
	}
}

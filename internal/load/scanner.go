package load

import (
	"errors"
	"io"
	"strings"

	"github.com/dyntab/dyntab/internal/sqlerr"
)

// errShort says that a record goes on past the text that has been read so far.
var errShort = errors.New("record is incomplete")

type field struct {
	text   string
	quoted bool
}

// scanner splits text into records. Fields share the memory of the text.
type scanner struct {
	format *Format
	// text is not yet scanned, and starts on nextLine. With atEOF, it is all that is left.
	text     string
	nextLine int
	atEOF    bool
	// special marks the bytes at which an unquoted field may end or have an escape.
	special [256]bool
	// notBare marks those and the quote.
	notBare [256]bool

	// fields is the current record, which starts on line. The slice is reused.
	fields []field
	line   int
	// raw is the current record as it was written.
	raw string
}

func newScanner(text string, atEOF bool, line int, format *Format) *scanner {
	s := &scanner{format: format, text: text, atEOF: atEOF, nextLine: line}
	for _, mark := range []string{"\n", "\r", format.recordDelimiter, format.fieldDelimiter, format.unenclosedEscape} {
		if mark != "" {
			s.special[mark[0]] = true
		}
	}
	if s.notBare = s.special; format.quote != "" {
		s.notBare[format.quote[0]] = true
	}
	return s
}

// next moves to the next record. At the end it returns io.EOF, and errShort if the record may not
// be whole. After any other error it has passed the rest of the line at fault.
func (s *scanner) next() error {
	if s.text == "" && s.atEOF {
		return io.EOF
	}
	rest, err := s.scanRecord(s.text)
	if errors.Is(err, errShort) {
		return err
	}
	if err != nil {
		rest = s.afterLine(rest)
	}
	if !s.advance(rest) {
		return errShort
	}
	return err
}

// skipLines passes over up to n lines whatever they hold, and returns how many.
func (s *scanner) skipLines(n int) (skipped int) {
	for skipped < n && s.text != "" && s.advance(s.afterLine(s.text)) {
		skipped++
	}
	return skipped
}

// advance consumes the text before rest, unless that is all and more may follow.
func (s *scanner) advance(rest string) bool {
	if rest == "" && !s.atEOF {
		return false
	}
	s.raw, s.text = s.text[:len(s.text)-len(rest)], rest
	s.line = s.nextLine
	s.nextLine += max(strings.Count(s.raw, "\n"), 1)
	return true
}

func (s *scanner) afterLine(text string) string {
	for i := range len(text) {
		if rest, ok := s.cutRecordEnd(text[i:]); ok {
			return rest
		}
	}
	return ""
}

func (s *scanner) scanRecord(text string) (rest string, err error) {
	s.fields = s.fields[:0]
	for {
		text = s.scanBareFields(text)
		var next field
		if inside, quoted := s.cutOpeningQuote(text); quoted {
			if next.text, text, err = s.cutQuoted(inside); err != nil {
				return inside, err
			}
			next.quoted = true
		} else {
			next.text, text = s.cutUnquoted(text)
		}
		s.fields = append(s.fields, next)
		if rest, ok := s.cutDelimiter(text); ok {
			text = rest
		} else if rest, ok := s.cutRecordEnd(text); ok || text == "" {
			return rest, nil
		} else {
			return text, sqlerr.New(sqlerr.Data, "found '%s' after the closing quote of field %d; a quote inside a field must be doubled",
				abbreviate(strings.SplitN(text, "\n", 2)[0]), len(s.fields))
		}
	}
}

// scanBareFields takes the fields that have no quote or escape and end at a delimiter, which is most of them.
func (s *scanner) scanBareFields(text string) (rest string) {
	if len(s.format.fieldDelimiter) != 1 || s.format.trimSpace {
		return text
	}
	delimiter, fields, start := s.format.fieldDelimiter[0], s.fields, 0
	for i := range len(text) {
		if !s.notBare[text[i]] {
			continue
		}
		if text[i] != delimiter {
			break
		}
		fields, start = append(fields, field{text: text[start:i]}), i+1
	}
	s.fields = fields
	return text[start:]
}

func (s *scanner) cutDelimiter(text string) (string, bool) {
	delimiter := s.format.fieldDelimiter
	if delimiter == "" || text == "" || text[0] != delimiter[0] {
		return text, false
	}
	if len(delimiter) == 1 {
		return text[1:], true
	}
	return strings.CutPrefix(text, delimiter)
}

func (s *scanner) cutRecordEnd(text string) (string, bool) {
	if delimiter := s.format.recordDelimiter; delimiter != "" && delimiter != "\n" {
		return strings.CutPrefix(text, delimiter)
	}
	text, afterReturn := strings.CutPrefix(text, "\r")
	text, afterFeed := strings.CutPrefix(text, "\n")
	return text, afterFeed || afterReturn && s.format.detect
}

func (s *scanner) cutOpeningQuote(text string) (string, bool) {
	if s.format.trimSpace {
		text = s.skipSpace(text)
	}
	if s.format.quote == "" || text == "" || text[0] != s.format.quote[0] {
		return "", false
	}
	return text[1:], true
}

func (s *scanner) skipSpace(text string) string {
	for text != "" && (text[0] == ' ' || text[0] == '\t') && !s.special[text[0]] {
		text = text[1:]
	}
	return text
}

// cutQuoted reads a field from after its opening quote.
func (s *scanner) cutQuoted(text string) (value, rest string, err error) {
	quote := s.format.quote
	marks := quote + s.format.enclosedEscape
	var unescaped []byte
	for {
		i := strings.IndexAny(text, marks)
		switch {
		case i < 0 && s.atEOF:
			return "", "", sqlerr.New(sqlerr.Data, "the quote that opens field %d is never closed", len(s.fields)+1)
		case i < 0:
			return "", "", errShort
		}
		isQuote, after := text[i] == quote[0], text[i+1:]
		switch {
		case strings.HasPrefix(after, quote) || !isQuote && after != "" && after[0] == text[i]:
			unescaped, text = append(append(unescaped, text[:i]...), after[0]), after[1:]
		case !isQuote:
			unescaped, text = append(unescaped, text[:i+1]...), after
		case s.format.trimSpace || s.format.detect:
			return join(unescaped, text[:i]), s.skipSpace(after), nil
		default:
			return join(unescaped, text[:i]), after, nil
		}
	}
}

func (s *scanner) cutUnquoted(text string) (value, rest string) {
	var unescaped []byte
	end := 0
	for ; end < len(text); end++ {
		if !s.special[text[end]] {
			continue
		}
		if s.endsField(text[end:]) {
			break
		}
		escape, after := s.format.unenclosedEscape, text[end+1:]
		if text[end:end+1] == escape && (strings.HasPrefix(after, escape) || s.endsField(after)) {
			unescaped, text, end = append(unescaped, text[:end]...), after, 0
		}
	}
	value = join(unescaped, text[:end])
	if s.format.trimSpace {
		value = strings.Trim(value, " \t")
	}
	return value, text[end:]
}

func (s *scanner) endsField(text string) bool {
	_, ends := s.cutDelimiter(text)
	if !ends {
		_, ends = s.cutRecordEnd(text)
	}
	return ends
}

func join(start []byte, end string) string {
	if len(start) == 0 {
		return end
	}
	return string(start) + end
}

// filled counts the fields that hold more than white space.
func filled(fields []field) int {
	count := 0
	for _, f := range fields {
		if strings.TrimSpace(f.text) != "" {
			count++
		}
	}
	return count
}

func abbreviate(text string) string {
	const limit = 80
	if len(text) > limit {
		text = text[:limit] + "..."
	}
	return strings.ToValidUTF8(text, "?")
}

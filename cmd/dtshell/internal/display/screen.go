package display

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/mattn/go-runewidth"
	"golang.org/x/term"

	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/syntax"
)

const (
	defaultWidth   = 80
	defaultMaxRows = 40
)

// Screen is a buffered output stream.
type Screen struct {
	*bufio.Writer
	// MaxRows is how many rows of a table a terminal shows. 0 means all.
	MaxRows int

	terminal *os.File // or nil
	colour   bool
}

// NewScreen returns a Screen that writes to out. It honours NO_COLOR, and treats TERM=dumb as no terminal.
func NewScreen(out io.Writer) *Screen {
	s := &Screen{Writer: bufio.NewWriter(out), MaxRows: defaultMaxRows}
	if IsTerminal(out) && os.Getenv("TERM") != "dumb" {
		s.terminal, s.colour = out.(*os.File), os.Getenv("NO_COLOR") == ""
	}
	return s
}

// IsTerminal reports whether a stream is a terminal.
func IsTerminal(stream any) bool {
	file, isFile := stream.(*os.File)
	return isFile && term.IsTerminal(int(file.Fd()))
}

// IsTerminal reports whether the screen is a terminal that can move its cursor.
func (s *Screen) IsTerminal() bool { return s.terminal != nil }

// Clear empties a terminal.
func (s *Screen) Clear() {
	if s.IsTerminal() {
		fmt.Fprint(s, "\x1b[H\x1b[2J")
	}
}

// EraseLine empties the line of a terminal's cursor.
func (s *Screen) EraseLine() {
	if s.IsTerminal() {
		fmt.Fprint(s, eraseLine)
	}
}

func (s *Screen) width() int {
	if width, _, err := term.GetSize(int(s.terminal.Fd())); err == nil && width > 0 {
		return width
	}
	return defaultWidth
}

// Style is a look of text, as the parameter of a terminal's escape sequence.
type Style string

// The styles.
const (
	Plain  Style = ""
	Bold   Style = "1"
	Dim    Style = "2"
	Red    Style = "31"
	Green  Style = "32"
	yellow Style = "33"
)

// Paint returns text in a style, if the screen has colour.
func (s *Screen) Paint(style Style, text string) string {
	if !s.colour || style == Plain {
		return text
	}
	return "\x1b[" + string(style) + "m" + text + "\x1b[0m"
}

var classStyles = map[syntax.Class]Style{syntax.KeywordClass: Green, syntax.LiteralClass: yellow, syntax.CommentClass: Dim}

// Highlight paints SQL, which need not be valid. Each line is painted on its own.
func (s *Screen) Highlight(sql string) string {
	var out strings.Builder
	for class, text := range syntax.Spans(sql) {
		for i, line := range strings.Split(text, "\n") {
			if i > 0 {
				out.WriteByte('\n')
			}
			out.WriteString(s.Paint(classStyles[class], line))
		}
	}
	return out.String()
}

// Point shows a terminal the line of text that holds a position, with a caret under the place.
func (s *Screen) Point(text string, at sqlerr.Position) {
	lines := strings.Split(text, "\n")
	if !s.IsTerminal() || at.Line < 1 || at.Line > len(lines) || at.Column < 1 {
		return
	}
	line := []rune(visible(strings.ReplaceAll(strings.TrimSuffix(lines[at.Line-1], "\r"), "\t", " ")))
	column := min(at.Column-1, len(line))
	before, after := string(line[:column]), string(line[column:])
	room := max(s.width()-3, 8)
	if excess := runewidth.StringWidth(before) - room*2/3; excess > 0 && runewidth.StringWidth(before+after) > room {
		before = runewidth.TruncateLeft(before, excess+1, ellipsis)
	}
	fmt.Fprintf(s, "  %s\n  %s%s\n", runewidth.Truncate(before+after, room, ellipsis),
		strings.Repeat(" ", runewidth.StringWidth(before)), s.Paint(Red, "^"))
}

// visible replaces each control character but the line feed, since it would move a terminal's cursor, with a picture of it.
func visible(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r < ' ' && r != '\n':
			return '\u2400' + r
		case r == '\x7f':
			return '␡'
		case r >= 0x80 && r < 0xa0:
			return '\uFFFD'
		}
		return r
	}, text)
}

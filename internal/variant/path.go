package variant

import (
	"strconv"
	"strings"

	"github.com/dyntab/dyntab/internal/sqlerr"
)

// Path leads from a value to one nested in it.
type Path []Step

// Step is one part of a Path: an array's Index if IsIndex, else an object's Key.
type Step struct {
	Key     string
	Index   int
	IsIndex bool
}

// At returns the value that path leads to from v, or Absent.
func (v Value) At(path Path) Value {
	for _, step := range path {
		if step.IsIndex {
			v = v.Index(step.Index)
		} else {
			v = v.Field(step.Key)
		}
	}
	return v
}

// ParsePath reads a path such as a.b[0]."c d"['e']. The empty text is the empty path.
func ParsePath(text string) (Path, error) {
	var path Path
	for rest := text; rest != ""; {
		var step Step
		var ok bool
		switch {
		case rest[0] == '[':
			step, rest, ok = cutSubscript(rest[1:])
		case len(path) == 0:
			step, rest, ok = cutKey(rest)
		case rest[0] == '.' || rest[0] == ':':
			step, rest, ok = cutKey(rest[1:])
		}
		if !ok {
			return nil, sqlerr.New(sqlerr.Data, "invalid extraction path '%s'", text)
		}
		path = append(path, step)
	}
	return path, nil
}

func cutKey(text string) (step Step, rest string, ok bool) {
	if strings.HasPrefix(text, `"`) {
		return cutQuoted(text)
	}
	end := strings.IndexAny(text, ".:[")
	if end < 0 {
		end = len(text)
	}
	return Step{Key: text[:end]}, text[end:], end > 0
}

func cutSubscript(text string) (step Step, rest string, ok bool) {
	if strings.HasPrefix(text, `"`) || strings.HasPrefix(text, "'") {
		step, rest, ok = cutQuoted(text)
		rest, closed := strings.CutPrefix(rest, "]")
		return step, rest, ok && closed
	}
	digits, rest, closed := strings.Cut(text, "]")
	index, err := strconv.Atoi(strings.TrimSpace(digits))
	return Step{Index: index, IsIndex: true}, rest, closed && err == nil && index >= 0
}

// cutQuoted reads a key in the quotes that text starts with. A doubled quote stands for one.
func cutQuoted(text string) (step Step, rest string, ok bool) {
	quote := text[:1]
	for rest = text; strings.HasPrefix(rest, quote); {
		if ok {
			step.Key += quote
		}
		var part string
		if part, rest, ok = strings.Cut(rest[1:], quote); !ok {
			break
		}
		step.Key += part
	}
	return step, rest, ok
}

// AppendTo appends the step to the text of a path, in a form that ParsePath reads back.
func (s Step) AppendTo(path []byte) []byte {
	switch {
	case s.IsIndex:
		return append(strconv.AppendInt(append(path, '['), int64(s.Index), 10), ']')
	case s.Key == "" || wordLength(s.Key) < len(s.Key) || isDigit(s.Key[0]):
		return append(append(append(path, "['"...), strings.ReplaceAll(s.Key, "'", "''")...), "']"...)
	case len(path) > 0:
		return append(append(path, '.'), s.Key...)
	default:
		return append(path, s.Key...)
	}
}

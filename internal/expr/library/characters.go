package library

import (
	"strings"
	"unicode/utf8"

	"github.com/dyntab/dyntab/internal/sqlerr"
	"github.com/dyntab/dyntab/internal/vector"
)

// measure is what the positions in a string count: the characters of text, or the bytes of BINARY.
type measure bool

const (
	inCharacters measure = false
	inBytes      measure = true
)

func (m measure) length(s string) int64 {
	if m == inBytes {
		return int64(len(s))
	}
	return int64(utf8.RuneCountInString(s))
}

// offset returns where in s the first n units end.
func (m measure) offset(s string, n int64) int {
	switch {
	case n <= 0:
		return 0
	case n >= int64(len(s)):
		return len(s)
	case m == inBytes:
		return int(n)
	}
	for i := range s {
		if n--; n < 0 {
			return i
		}
	}
	return len(s)
}

func (m measure) left(s string, n int64) string { return s[:m.offset(s, n)] }

func (m measure) right(s string, n int64) string { return s[m.offset(s, m.length(s)-max(n, 0)):] }

func (m measure) substring(s string, start, length int64) string {
	if start < 0 {
		if start += m.length(s) + 1; start < 1 {
			return ""
		}
	}
	return m.left(s[m.offset(s, start-1):], length)
}

func (m measure) position(sub, s string, start int64) int64 {
	from := m.offset(s, max(start, 1)-1)
	found := strings.Index(s[from:], sub)
	if found < 0 || from == len(s) && start > m.length(s)+1 {
		return 0
	}
	return m.length(s[:from+found]) + 1
}

func (m measure) insert(s string, position, length int64, inserted string) (string, error) {
	from := m.offset(s, max(position, 1)-1)
	return limited(s[:from] + inserted + s[from+m.offset(s[from:], length):])
}

func (m measure) padLeft(s string, n int64, pad string) (string, error) {
	filler, err := m.filler(s, n, pad)
	return filler + m.left(s, n), err
}

func (m measure) padRight(s string, n int64, pad string) (string, error) {
	filler, err := m.filler(s, n, pad)
	return m.left(s, n) + filler, err
}

// filler returns the copies of pad that bring s to a length of n.
func (m measure) filler(s string, n int64, pad string) (string, error) {
	missing := max(n, 0) - m.length(s)
	if missing <= 0 || pad == "" {
		return "", nil
	}
	if err := checkLength(n); err != nil {
		return "", err
	}
	return m.left(strings.Repeat(pad, int(missing/m.length(pad))+1), missing), nil
}

// checkLength refuses a result of n characters if no VARCHAR could hold it.
func checkLength(n int64) error {
	if n > vector.MaxVarcharLength {
		return sqlerr.New(sqlerr.Limit, "the result would be longer than the limit of %d characters", vector.MaxVarcharLength)
	}
	return nil
}

// limited returns s, unless no VARCHAR could hold it.
func limited(s string) (string, error) {
	if len(s) <= vector.MaxVarcharLength {
		return s, nil
	}
	return s, checkLength(inCharacters.length(s))
}

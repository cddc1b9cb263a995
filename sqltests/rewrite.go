package sqltests

import (
	"slices"
	"strings"
)

// correction replaces some lines of a file.
type correction struct {
	at, count int
	lines     []string
}

// correct returns the change that makes a query expect got. A result with a blank line cannot be written.
func correct(rec record, got result) (fix correction, possible bool) {
	want, comments := got.cutComments(rec.want)
	lines := slices.Concat(got.linesLike(want), comments)
	if slices.ContainsFunc(lines, isBlank) || got.difference(lines) != "" {
		return fix, false
	}
	if !rec.hasRows {
		lines = slices.Insert(lines, 0, "----")
	}
	return correction{at: rec.wantAt, count: len(rec.want), lines: lines}, true
}

// rewrite applies corrections, which are in order, and keeps the rest of the text with its kind of line ending.
func rewrite(text string, corrections []correction) string {
	lines := strings.Split(strings.ReplaceAll(text, "\r\n", "\n"), "\n")
	for _, fix := range slices.Backward(corrections) {
		lines = slices.Replace(lines, fix.at, fix.at+fix.count, fix.lines...)
	}
	if strings.Contains(text, "\r\n") {
		return strings.Join(lines, "\r\n")
	}
	return strings.Join(lines, "\n")
}

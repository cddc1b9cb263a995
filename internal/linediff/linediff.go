// Package linediff shows how two lists of lines differ, for the reports of failed tests.
package linediff

import (
	"strings"

	"github.com/pmezard/go-difflib/difflib"
)

// Format marks with - the lines that got lacks, and with + those that want lacks, amid
// a few that both have. Each line follows a line break. Equal lists give "".
func Format(want, got []string) string {
	const context = 3
	var text strings.Builder
	write := func(mark string, lines []string) {
		for _, line := range lines {
			text.WriteString("\n" + mark + " " + line)
		}
	}
	for i, hunk := range difflib.NewMatcher(want, got).GetGroupedOpCodes(context) {
		if i > 0 {
			text.WriteString("\n  ...")
		}
		for _, edit := range hunk {
			if edit.Tag == 'e' {
				write(" ", want[edit.I1:edit.I2])
			} else {
				write("-", want[edit.I1:edit.I2])
				write("+", got[edit.J1:edit.J2])
			}
		}
	}
	return text.String()
}

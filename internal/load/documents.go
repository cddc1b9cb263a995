package load

import "strings"

type document struct {
	text string
	line int
}

// documentFinder cuts JSON text into documents by their brackets, and leaves judging them to the parser.
type documentFinder struct {
	// strip makes the elements of a top-level array the documents.
	strip            bool
	inArray, stopped bool
}

func isJSONSpace(b byte) bool { return b == ' ' || b >= '\t' && b <= '\r' }

// find returns the documents that are sure to be whole, and the bytes and lines up to the next.
func (d *documentFinder) find(text string, line int, atEOF bool) (found []document, taken, lines int) {
	for taken < len(text) {
		length := 1
		switch b := text[taken]; {
		case isJSONSpace(b) || b == ',':
		case d.strip && b == '[' && !d.inArray, b == ']' && d.inArray:
			d.inArray = !d.inArray
		default:
			if length = documentLength(text[taken:], atEOF); length == 0 {
				return found, taken, lines
			}
			found = append(found, document{text: text[taken : taken+length], line: line + lines})
		}
		lines += strings.Count(text[taken:taken+length], "\n")
		taken += length
	}
	return found, taken, lines
}

// documentLength returns the length of the document that starts text, or 0 if more text is needed to tell.
func documentLength(text string, atEOF bool) int {
	depth, last := 0, byte(',')
	for i := 0; i < len(text); i++ {
		b := text[i]
		switch b {
		case '"', '\'':
			for i++; i < len(text) && text[i] != b; i++ {
				switch text[i] {
				case '\n':
					return brokenLength(text[:i])
				case '\\':
					i++
				}
			}
			if depth == 0 && i < len(text) {
				return i + 1
			}
		case '{', '[':
			if depth > 0 && text[i-1] == '\n' && last != ',' && last != ':' && last != '[' {
				return brokenLength(text[:i])
			}
			depth++
		case '}', ']':
			if depth--; depth == 0 {
				return i + 1
			} else if depth < 0 {
				return max(i, 1)
			}
		case ' ', '\t', '\r', '\n', ',':
			if depth == 0 {
				return i
			} else if b != ',' {
				continue
			}
		}
		last = b
	}
	if atEOF {
		return brokenLength(text)
	}
	return 0
}

// brokenLength ends a document that cannot be valid before the first line that may
// start another, so that in JSON Lines one bad line costs no good one.
func brokenLength(text string) int {
	for i := 1; i < len(text); i++ {
		if text[i-1] == '\n' && (text[i] == '{' || text[i] == '[') {
			return i
		}
	}
	return len(text)
}

package sqlerr

import "strings"

// Suggest returns "; did you mean X?" for the candidate nearest to name, to end
// a message with. It returns "" when none is near enough to be a likely typo.
func Suggest(name string, candidates []string) string {
	typed := []rune(strings.ToUpper(name))
	best, bestDistance := "", len(typed)/3+2
	for _, candidate := range candidates {
		distance := editDistance(typed, []rune(strings.ToUpper(candidate)))
		if candidate == name || distance >= len(typed) {
			continue
		}
		if distance < bestDistance || distance == bestDistance && candidate < best {
			best, bestDistance = candidate, distance
		}
	}
	if best == "" {
		return ""
	}
	return "; did you mean " + best + "?"
}

// editDistance counts the insertions, deletions, replacements and swaps of
// neighbours that turn a into b.
func editDistance(a, b []rune) int {
	older, previous, current := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range previous {
		previous[j] = j
	}
	for i := range a {
		current[0] = i + 1
		for j := range b {
			replace := previous[j]
			if a[i] != b[j] {
				replace++
			}
			current[j+1] = min(replace, previous[j+1]+1, current[j]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				current[j+1] = min(current[j+1], older[j-1]+1)
			}
		}
		older, previous, current = previous, current, older
	}
	return previous[len(b)]
}

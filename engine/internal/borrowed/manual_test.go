package borrowed

import (
	"os"
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The test lives here because only this package has the whole library.
func TestManualNamesEveryFunction(t *testing.T) {
	var words []string
	for _, page := range []string{"functions.md", "sketches.md", "types.md"} {
		content, err := os.ReadFile("../../../docs/" + page)
		require.NoError(t, err)
		words = append(words, regexp.MustCompile(`\w+`).FindAllString(string(content), -1)...)
	}
	// The manual gives these forms of a function by a rule.
	derived := regexp.MustCompile(`^TRY_((?:TO|HEX|BASE64)_\w+)|^(GREATEST|LEAST)_IGNORE_NULLS$`)
	zoned := regexp.MustCompile(`^(TO_TIMESTAMP)_\w+`)
	for _, name := range Library().Names() {
		function, _ := Library().Lookup(name)
		base := zoned.ReplaceAllString(derived.ReplaceAllString(function.Name, "$1$2"), "$1")
		assert.True(t, slices.Contains(words, base), "the manual lacks %s", function.Name)
	}
}

package matrix

import (
	"flag"
	"os"
	"strings"
	"testing"
	"text/template"

	"github.com/stretchr/testify/require"
)

var update = flag.Bool("update", false, "rewrite docs/support-matrix.md from the table")

const pagePath = "../../docs/support-matrix.md"

func TestPageIsCurrent(t *testing.T) {
	type line struct{ Name, Dyntab, Snowflake, Reason, Since string }
	var lines []line
	for _, r := range table {
		lines = append(lines, line{r.name, r.dyntab.String(), r.snowflake.String(), r.reasons(), r.since})
	}
	var page strings.Builder
	require.NoError(t, template.Must(template.ParseFiles("testdata/page.md.tmpl")).Execute(&page,
		map[string]any{"Rows": lines, "SnowflakeDate": snowflakeDate, "RevisedDate": revisedDate}))

	if *update {
		require.NoError(t, os.WriteFile(pagePath, []byte(page.String()), 0o644))
	}
	stored, err := os.ReadFile(pagePath)
	require.NoError(t, err)
	require.Equal(t, page.String(), string(stored), "run: go test ./planner/matrix -update")
}

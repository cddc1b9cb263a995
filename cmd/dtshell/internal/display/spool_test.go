package display

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

type failingRows struct{ Rows }

func (failingRows) Err() error { return errors.New("failed after the last row") }

func TestLargeJSONResultIsWholeOrAbsent(t *testing.T) {
	var rows [][]string
	for i := range 10 {
		rows = append(rows, []string{strings.Repeat(strconv.Itoa(i), spoolAfter/4)})
	}
	var written bytes.Buffer
	out := &Screen{Writer: bufio.NewWriter(&written)}
	require.Error(t, writeJSON(out, failingRows{Texts([]string{"A"}, rows...)}, time.Now()))
	require.NoError(t, writeJSON(out, Texts([]string{"A"}, rows...), time.Now()))
	require.NoError(t, out.Flush())

	var result struct{ Rows [][]string }
	require.NoError(t, json.Unmarshal(written.Bytes(), &result))
	require.Equal(t, rows, result.Rows)
}

package sqlerr

import (
	"io"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestErrorKeepsItsKindCauseAndFirstPosition(t *testing.T) {
	err := Locate(Locate(New(Data, "reading a.csv: %w", io.EOF), Position{Line: 2, Column: 5}), Position{Line: 1, Column: 1})
	require.EqualError(t, err, "line 2, column 5: reading a.csv: EOF")
	require.ErrorIs(t, err, Data)
	require.ErrorIs(t, err, io.EOF)
	require.NotErrorIs(t, err, Syntax)
}

func TestRecoverTurnsAPanicIntoAnError(t *testing.T) {
	err := func() (err error) {
		defer Recover(&err)
		panic("broken invariant")
	}()
	require.ErrorIs(t, err, Internal)
	require.ErrorContains(t, err, "broken invariant")
}

func TestSuggestOffersOnlyLikelyTypos(t *testing.T) {
	names := []string{"ORDERS", "ORDER_LINES", "X"}
	for typed, want := range map[string]string{
		"ORDRS": "; did you mean ORDERS?", "ODRERS": "; did you mean ORDERS?", "orders": "; did you mean ORDERS?",
		"CUSTOMERS": "", "Y": "",
	} {
		require.Equal(t, want, Suggest(typed, names), typed)
	}
}

package matrix

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dyntab/dyntab/internal/sqlerr"
)

func TestDecide(t *testing.T) {
	const refused = Unsupported
	for _, test := range []struct {
		construct Construct
		column    Column
		// The outcomes of asking for AUTO, INCREMENTAL and FULL.
		want [3]Verdict
	}{
		{InnerJoin, Dyntab, [3]Verdict{Incremental, Incremental, Full}},
		{InnerJoin, Snowflake, [3]Verdict{Incremental, Incremental, Full}},
		{Except, Dyntab, [3]Verdict{Incremental, Incremental, Full}},
		{Except, Snowflake, [3]Verdict{Full, refused, Full}},
		{Pivot, Dyntab, [3]Verdict{Incremental, Incremental, Full}},
		{Pivot, Snowflake, [3]Verdict{refused, refused, refused}},
		{Recursion, Dyntab, [3]Verdict{Full, refused, Full}},
		{Sample, Dyntab, [3]Verdict{refused, refused, refused}},
		{ClockInFilter, Snowflake, [3]Verdict{Incremental, Incremental, Full}},
		{FullUpstream, Dyntab, [3]Verdict{Incremental, Incremental, Full}},
		{FullUpstream, Snowflake, [3]Verdict{Full, refused, Full}},
		{FullUpstreamWithKey, Dyntab, [3]Verdict{Incremental, Incremental, Full}},
		{FullUpstreamWithKey, Snowflake, [3]Verdict{Full, Incremental, Full}},
	} {
		uses := []Use{{Construct: Scan}, {Construct: test.construct}, {Construct: Projection}}
		for request, want := range test.want {
			decision, err := Decide(uses, test.column, Request(request))
			if want == refused {
				require.ErrorIs(t, err, sqlerr.Unsupported, test.construct)
				assert.ErrorContains(t, err, "incremental")
				assert.ErrorContains(t, err, test.construct.String())
				continue
			}
			require.NoError(t, err, test.construct)
			assert.Equal(t, want, decision.Mode, test.construct)
			assert.Equal(t, want == Full, decision.Reason != "", test.construct)
		}
	}
}

func TestErrorPointsAtTheFirstWorstUse(t *testing.T) {
	_, err := Decide([]Use{
		{Construct: Except},
		{Construct: Volatile, Detail: "RANDOM", Position: sqlerr.Position{Line: 2, Column: 8}},
		{Construct: Recursion},
	}, Dyntab, RequestIncremental)
	assert.ErrorContains(t, err, "line 2, column 8: non-deterministic function (RANDOM)")
}

func TestExplainShowsBothColumns(t *testing.T) {
	rows := Explain([]Use{{Construct: Scan, Detail: "ORDERS"}, {Construct: Unpivot}})
	require.Len(t, rows, 2)
	assert.Equal(t, []string{"table scan", "ORDERS", "INCREMENTAL", "INCREMENTAL"}, rows[0][:4])
	assert.Equal(t, []string{"UNPIVOT", "", "INCREMENTAL", "UNSUPPORTED"}, rows[1][:4])
}

func TestEveryVerdictHasAReason(t *testing.T) {
	for construct, r := range table {
		require.NotEmpty(t, r.name, "construct %d", construct)
		assert.NotEmpty(t, r.reason, r.name)
		assert.Equal(t, r.dyntab != r.snowflake || r.onRequest, r.snowflakeReason != "", r.name)
	}
}

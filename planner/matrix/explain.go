package matrix

// ExplainColumns names the columns of EXPLAIN REFRESH, all of which are text.
var ExplainColumns = []string{"operator", "detail", "refresh", "snowflake", "reason"}

// Explain returns the rows of EXPLAIN REFRESH, one for each use.
func Explain(uses []Use) [][]string {
	rows := make([][]string, len(uses))
	for i, use := range uses {
		r := table[use.Construct]
		rows[i] = []string{r.name, use.Detail, r.dyntab.String(), r.snowflake.String(), r.reasons()}
	}
	return rows
}

func (r row) reasons() string {
	if r.snowflakeReason == "" {
		return r.reason
	}
	return r.reason + "; " + r.snowflakeReason
}

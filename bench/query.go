package main

import (
	"fmt"
	"slices"
	"strings"
)

// query is a table that both engines keep.
type query struct {
	name, text string
	// columns is the table's column list, in parentheses, or "".
	columns string
}

// chosen returns the queries that the -only flag leaves.
func (b *bench) chosen(queries []query) ([]query, error) {
	if b.queries == "" {
		return queries, nil
	}
	var kept []query
	for name := range strings.SplitSeq(b.queries, ",") {
		i := slices.IndexFunc(queries, func(q query) bool { return strings.EqualFold(q.name, name) })
		if i < 0 {
			return nil, fmt.Errorf("there is no query %q", name)
		}
		kept = append(kept, queries[i])
	}
	return kept, nil
}

// inList spells keys for an IN list.
func inList(keys []int64) string {
	return "(" + strings.ReplaceAll(strings.Trim(fmt.Sprint(keys), "[]"), " ", ",") + ")"
}

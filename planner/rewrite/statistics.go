package rewrite

import (
	"encoding/json"

	"github.com/dyntab/dyntab/planner/plan"
)

// statistics is all that estimates read of a table.
type statistics struct {
	Rows   int64
	Unique [][]uint32 `json:",omitzero"`
}

// PinStatistics gives the scans of a bound plan the statistics in an earlier
// record, so that Optimize makes the choices that it made then, the join order
// above all. A table that the record lacks keeps its own. It returns the record
// of those now in the plan.
func PinStatistics(root plan.Node, record string) (plan.Node, string) {
	var earlier map[uint64]statistics
	if json.Unmarshal([]byte(record), &earlier) != nil {
		earlier = nil
	}
	used := map[uint64]statistics{}
	root = everywhere(root, func(node plan.Node) plan.Node {
		scan, ok := node.(*plan.Scan)
		if !ok {
			return node
		}
		table, pinned := *scan.Table, *scan
		if s, ok := earlier[table.ID]; ok {
			table.Rows, table.Unique = s.Rows, s.Unique
		}
		used[table.ID], pinned.Table = statistics{table.Rows, table.Unique}, &table
		return &pinned
	})
	text, _ := json.Marshal(used) // It holds only numbers.
	return root, string(text)
}

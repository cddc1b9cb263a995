package rewrite

import (
	"encoding/json"
	"strconv"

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
// of those now in the plan. Tables go by name and order of mention, so that the
// record also holds for a replaced source, and in a cloned schema.
func PinStatistics(root plan.Node, record string) (plan.Node, string) {
	var earlier map[string]statistics
	if json.Unmarshal([]byte(record), &earlier) != nil {
		earlier = nil
	}
	used, names := map[string]statistics{}, map[uint64]string{}
	root = everywhere(root, func(node plan.Node) plan.Node {
		scan, ok := node.(*plan.Scan)
		if !ok {
			return node
		}
		table, pinned := *scan.Table, *scan
		name, seen := names[table.ID]
		if !seen {
			name = strconv.Itoa(len(names)) + ":" + table.Name
			names[table.ID] = name
		}
		if s, ok := earlier[name]; ok {
			table.Rows, table.Unique = s.Rows, s.Unique
		}
		used[name], pinned.Table = statistics{table.Rows, table.Unique}, &table
		return &pinned
	})
	text, _ := json.Marshal(used) // It holds only names and numbers.
	return root, string(text)
}

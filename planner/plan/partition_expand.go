package plan

import (
	"slices"

	"github.com/dyntab/dyntab/internal/expr"
	"github.com/dyntab/dyntab/internal/udf"
)

// PartitionExpand runs a user's table function over each partition, in Order and
// then in the order of Args. It outputs its input's columns, and then the function's.
//
// A row made for an input row has that row's columns. One made at the end of a
// partition has those in Partition and KeptAtEnd, and NULL in the others.
type PartitionExpand struct {
	Input     Node
	Call      *udf.Call
	Args      []expr.Column
	Partition []expr.Column
	Order     []SortKey
	KeptAtEnd []expr.Column
	// Loose lets a one-off query leave the rows unsorted, and divide them into partitions as it likes.
	Loose  bool
	Output []expr.Column
}

// Columns implements Node.
func (n *PartitionExpand) Columns() []expr.Column { return slices.Concat(n.Input.Columns(), n.Output) }

// Inputs implements Node.
func (n *PartitionExpand) Inputs() []Node { return []Node{n.Input} }

// WithInputs implements Node.
func (n *PartitionExpand) WithInputs(inputs []Node) Node {
	return edited(n, func(c *PartitionExpand) { c.Input = inputs[0] })
}

package plan

// Walk calls visit for root and every node below it, parents first. It enters each Subplan once.
func Walk(root Node, visit func(Node)) {
	entered := map[*Subplan]bool{}
	var walk func(Node)
	walk = func(node Node) {
		visit(node)
		if shared, ok := node.(*Shared); ok && !entered[shared.Subplan] {
			entered[shared.Subplan] = true
			walk(shared.Subplan.Root)
		}
		for _, input := range node.Inputs() {
			walk(input)
		}
	}
	walk(root)
}

func edited[N any](node *N, edit func(*N)) *N {
	changed := *node
	edit(&changed)
	return &changed
}

// Inputs implements Node.
func (*Scan) Inputs() []Node { return nil }

// WithInputs implements Node.
func (n *Scan) WithInputs([]Node) Node { return n }

// Inputs implements Node.
func (*External) Inputs() []Node { return nil }

// WithInputs implements Node.
func (n *External) WithInputs([]Node) Node { return n }

// Inputs implements Node.
func (*Values) Inputs() []Node { return nil }

// WithInputs implements Node.
func (n *Values) WithInputs([]Node) Node { return n }

// Inputs implements Node.
func (*Shared) Inputs() []Node { return nil }

// WithInputs implements Node.
func (n *Shared) WithInputs([]Node) Node { return n }

// Inputs implements Node.
func (*Previous) Inputs() []Node { return nil }

// WithInputs implements Node.
func (n *Previous) WithInputs([]Node) Node { return n }

// Inputs implements Node.
func (n *Filter) Inputs() []Node { return []Node{n.Input} }

// WithInputs implements Node.
func (n *Filter) WithInputs(inputs []Node) Node {
	return edited(n, func(c *Filter) { c.Input = inputs[0] })
}

// Inputs implements Node.
func (n *Project) Inputs() []Node { return []Node{n.Input} }

// WithInputs implements Node.
func (n *Project) WithInputs(inputs []Node) Node {
	return edited(n, func(c *Project) { c.Input = inputs[0] })
}

// Inputs implements Node.
func (n *Expand) Inputs() []Node { return []Node{n.Input} }

// WithInputs implements Node.
func (n *Expand) WithInputs(inputs []Node) Node {
	return edited(n, func(c *Expand) { c.Input = inputs[0] })
}

// Inputs implements Node.
func (n *Aggregate) Inputs() []Node { return []Node{n.Input} }

// WithInputs implements Node.
func (n *Aggregate) WithInputs(inputs []Node) Node {
	return edited(n, func(c *Aggregate) { c.Input = inputs[0] })
}

// Inputs implements Node.
func (n *Sort) Inputs() []Node { return []Node{n.Input} }

// WithInputs implements Node.
func (n *Sort) WithInputs(inputs []Node) Node {
	return edited(n, func(c *Sort) { c.Input = inputs[0] })
}

// Inputs implements Node.
func (n *Limit) Inputs() []Node { return []Node{n.Input} }

// WithInputs implements Node.
func (n *Limit) WithInputs(inputs []Node) Node {
	return edited(n, func(c *Limit) { c.Input = inputs[0] })
}

// Inputs implements Node.
func (n *TopK) Inputs() []Node { return []Node{n.Input} }

// WithInputs implements Node.
func (n *TopK) WithInputs(inputs []Node) Node {
	return edited(n, func(c *TopK) { c.Input = inputs[0] })
}

// Inputs implements Node.
func (n *Window) Inputs() []Node { return []Node{n.Input} }

// WithInputs implements Node.
func (n *Window) WithInputs(inputs []Node) Node {
	return edited(n, func(c *Window) { c.Input = inputs[0] })
}

// Inputs implements Node.
func (n *Join) Inputs() []Node { return []Node{n.Left, n.Right} }

// WithInputs implements Node.
func (n *Join) WithInputs(inputs []Node) Node {
	return edited(n, func(c *Join) { c.Left, c.Right = inputs[0], inputs[1] })
}

// Inputs implements Node.
func (n *Recursive) Inputs() []Node { return []Node{n.Anchor, n.Step} }

// WithInputs implements Node.
func (n *Recursive) WithInputs(inputs []Node) Node {
	return edited(n, func(c *Recursive) { c.Anchor, c.Step = inputs[0], inputs[1] })
}

// Inputs implements Node.
func (n *Union) Inputs() []Node { return n.Branches }

// WithInputs implements Node.
func (n *Union) WithInputs(inputs []Node) Node {
	return edited(n, func(c *Union) { c.Branches = inputs })
}

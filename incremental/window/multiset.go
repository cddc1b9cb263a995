package window

import (
	"bytes"
	"math/rand/v2"
)

// multiset holds keys in order, and finds one by its rank in logarithmic time. It
// is a treap whose nodes know the size of their subtrees. The zero multiset is empty.
type multiset struct {
	// distinct ranks each key once, however many copies of it there are.
	distinct bool
	// nodes[0] is the empty tree.
	nodes []treapNode
	root  int32
	free  []int32
}

type treapNode struct {
	key          []byte
	copies, size int64
	priority     uint32
	// children has the smaller keys first.
	children [2]int32
}

func (m *multiset) clear() { m.nodes, m.root, m.free = m.nodes[:0], 0, m.free[:0] }

func (m *multiset) len() int64 {
	if m.root == 0 {
		return 0
	}
	return m.nodes[m.root].size
}

// counted returns how many ranks the copies of one key take.
func (m *multiset) counted(copies int64) int64 {
	if m.distinct {
		return min(copies, 1)
	}
	return copies
}

// add adds copies of key, or takes them away, and returns how many there now are. It keeps key.
func (m *multiset) add(key []byte, weight int64) (copies int64) {
	if len(m.nodes) == 0 {
		m.nodes = append(m.nodes, treapNode{})
	}
	m.root, copies = m.addBelow(m.root, key, weight)
	return copies
}

func (m *multiset) addBelow(tree int32, key []byte, weight int64) (root int32, copies int64) {
	if tree == 0 {
		return m.resize(m.newNode(key, weight)), weight
	}
	order := bytes.Compare(key, m.nodes[tree].key)
	if order == 0 {
		n := &m.nodes[tree]
		if n.copies += weight; n.copies > 0 {
			return m.resize(tree), n.copies
		}
		n.key, m.free = nil, append(m.free, tree)
		return m.join(n.children[0], n.children[1]), 0
	}
	side := max(order, 0)
	child, copies := m.addBelow(m.nodes[tree].children[side], key, weight)
	if m.nodes[child].priority <= m.nodes[tree].priority {
		return m.attach(tree, side, child), copies
	}
	return m.attach(child, 1-side, m.attach(tree, side, m.nodes[child].children[1-side])), copies
}

func (m *multiset) newNode(key []byte, copies int64) int32 {
	n := treapNode{key: key, copies: copies, priority: rand.Uint32()}
	if len(m.free) == 0 {
		m.nodes = append(m.nodes, n)
		return int32(len(m.nodes) - 1)
	}
	id := m.free[len(m.free)-1]
	m.nodes[id], m.free = n, m.free[:len(m.free)-1]
	return id
}

// join makes one tree of two, where all the keys of low are below those of high.
func (m *multiset) join(low, high int32) int32 {
	switch {
	case low == 0 || high == 0:
		return low + high
	case m.nodes[low].priority > m.nodes[high].priority:
		return m.attach(low, 1, m.join(m.nodes[low].children[1], high))
	default:
		return m.attach(high, 0, m.join(low, m.nodes[high].children[0]))
	}
}

func (m *multiset) attach(parent int32, side int, child int32) int32 {
	m.nodes[parent].children[side] = child
	return m.resize(parent)
}

func (m *multiset) resize(tree int32) int32 {
	n := &m.nodes[tree]
	n.size = m.nodes[n.children[0]].size + m.counted(n.copies) + m.nodes[n.children[1]].size
	return tree
}

// at returns the key of the given rank, which is from 0 and below len.
func (m *multiset) at(rank int64) []byte {
	for n := &m.nodes[m.root]; ; {
		smaller := m.nodes[n.children[0]].size
		switch through := smaller + m.counted(n.copies); {
		case rank < smaller:
			n = &m.nodes[n.children[0]]
		case rank < through:
			return n.key
		default:
			rank, n = rank-through, &m.nodes[n.children[1]]
		}
	}
}

// each visits the keys in order, with the ranks that each takes, until visit returns false.
func (m *multiset) each(visit func(key []byte, copies int64) bool) { m.eachBelow(m.root, visit) }

func (m *multiset) eachBelow(tree int32, visit func([]byte, int64) bool) bool {
	if tree == 0 {
		return true
	}
	n := &m.nodes[tree]
	return m.eachBelow(n.children[0], visit) && visit(n.key, m.counted(n.copies)) && m.eachBelow(n.children[1], visit)
}

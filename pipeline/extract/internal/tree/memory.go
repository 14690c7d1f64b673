package tree

import (
	"sync"

	"golang.org/x/net/html"
)

// The lengths of slabs, each of which takes about 32 kB.
const nodesPerSlab, attributesPerSlab = 280, 680

// Pool keeps the memory of trees that are no longer needed, for the next ones. Trees are most of what a job that reads
// pages allocates. The zero value is ready, and safe for concurrent use.
type Pool struct{ nodes, attributes sync.Pool }

// Memory holds the nodes of one tree. The zero value takes them from the heap.
type Memory struct {
	pool       *Pool
	nodes      []*[nodesPerSlab]html.Node
	attributes []*[attributesPerSlab]html.Attribute
}

// NewMemory returns memory that comes from the pool, and goes back there with [Memory.Free].
func (p *Pool) NewMemory() Memory { return Memory{pool: p} }

// Free ends the life of the tree. Nothing may use its nodes afterwards.
func (m *Memory) Free() {
	for _, slab := range m.nodes {
		clear(slab[:])
		m.pool.nodes.Put(slab)
	}
	for _, slab := range m.attributes {
		clear(slab[:])
		m.pool.attributes.Put(slab)
	}
	m.nodes, m.attributes = nil, nil
}

// newNodes returns a slab of zero nodes. It has the wanted number, unless that is more than a slab holds.
func (m *Memory) newNodes(wanted int) []html.Node {
	if m.pool == nil {
		return make([]html.Node, min(wanted, nodesPerSlab))
	}
	return takeSlab(&m.pool.nodes, &m.nodes)[:]
}

// newAttributes returns an empty slab with room for the wanted number, unless that is more than a slab holds.
func (m *Memory) newAttributes(wanted int) []html.Attribute {
	if m.pool == nil {
		return make([]html.Attribute, 0, min(wanted, attributesPerSlab))
	}
	return takeSlab(&m.pool.attributes, &m.attributes)[:0]
}

func takeSlab[Slab any](pool *sync.Pool, taken *[]*Slab) *Slab {
	slab, reused := pool.Get().(*Slab)
	if !reused {
		slab = new(Slab)
	}
	*taken = append(*taken, slab)
	return slab
}

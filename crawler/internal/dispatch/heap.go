package dispatch

import "container/heap"

// indexed is an element that remembers its position in the one heap that it is in.
type indexed interface{ heapIndex() *int }

// indexedHeap is a heap from which any element can be removed.
type indexedHeap[T indexed] struct {
	before   func(a, b T) bool
	elements []T
}

func (r *indexedHeap[T]) first() T   { return r.elements[0] }
func (r *indexedHeap[T]) add(e T)    { heap.Push(r, e) }
func (r *indexedHeap[T]) remove(e T) { heap.Remove(r, *e.heapIndex()) }

// Len implements [heap.Interface], as do the methods below.
func (r *indexedHeap[T]) Len() int { return len(r.elements) }

func (r *indexedHeap[T]) Less(i, j int) bool { return r.before(r.elements[i], r.elements[j]) }

func (r *indexedHeap[T]) Swap(i, j int) {
	r.elements[i], r.elements[j] = r.elements[j], r.elements[i]
	*r.elements[i].heapIndex(), *r.elements[j].heapIndex() = i, j
}

func (r *indexedHeap[T]) Push(e any) {
	*e.(T).heapIndex() = len(r.elements)
	r.elements = append(r.elements, e.(T))
}

func (r *indexedHeap[T]) Pop() any {
	var none T
	last := len(r.elements) - 1
	e := r.elements[last]
	r.elements[last], r.elements = none, r.elements[:last]
	return e
}

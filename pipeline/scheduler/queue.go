package scheduler

import "container/heap"

// queue orders handles by priority, then arrival. A handle that sorts after
// all of the linked list, as all do when priorities are equal, joins that
// list in O(1); the others go in a heap.
type queue[T any] struct {
	head, tail *Handle[T]
	heap       handleHeap[T]
	count      int
	weight     int64
}

const inList = -1

func (h *Handle[T]) before(other *Handle[T]) bool {
	if h.task.Priority != other.task.Priority {
		return h.task.Priority > other.task.Priority
	}
	return h.id < other.id
}

// earlier returns whichever sorts first; nil sorts last.
func earlier[T any](a, b *Handle[T]) *Handle[T] {
	if a == nil || b != nil && b.before(a) {
		return b
	}
	return a
}

func (q *queue[T]) push(h *Handle[T]) {
	q.count++
	q.weight += h.task.Weight
	h.index = inList
	switch {
	case q.tail == nil:
		q.head, q.tail = h, h
	case q.tail.before(h):
		h.prev, q.tail.next, q.tail = q.tail, h, h
	default:
		heap.Push(&q.heap, h)
	}
}

// first returns nil when the queue is empty.
func (q *queue[T]) first() *Handle[T] {
	if len(q.heap) == 0 {
		return q.head
	}
	return earlier(q.head, q.heap[0])
}

func (q *queue[T]) remove(h *Handle[T]) {
	q.count--
	q.weight -= h.task.Weight
	if h.index != inList {
		heap.Remove(&q.heap, int(h.index))
		return
	}
	if h.prev == nil {
		q.head = h.next
	} else {
		h.prev.next = h.next
	}
	if h.next == nil {
		q.tail = h.prev
	} else {
		h.next.prev = h.prev
	}
	h.prev, h.next = nil, nil
}

type handleHeap[T any] []*Handle[T]

func (p handleHeap[T]) Len() int           { return len(p) }
func (p handleHeap[T]) Less(i, j int) bool { return p[i].before(p[j]) }

func (p handleHeap[T]) Swap(i, j int) {
	p[i], p[j] = p[j], p[i]
	p[i].index, p[j].index = int32(i), int32(j)
}

func (p *handleHeap[T]) Push(x any) {
	h := x.(*Handle[T])
	h.index = int32(len(*p))
	*p = append(*p, h)
}

func (p *handleHeap[T]) Pop() any {
	last := len(*p) - 1
	h := (*p)[last]
	(*p)[last] = nil
	*p = (*p)[:last]
	return h
}

package inline

import (
	"container/list"
	"context"
	"errors"
	"os"
	"slices"
	"sync"
	"time"
)

// unwatched is how long a connection is idle before a goroutine watches it. Those of a busy host never need one.
const unwatched = 5 * time.Millisecond

// pool holds idle connections, and drops one when its server closes it or sends anything.
type pool struct {
	most, mostEach int
	life           time.Duration

	mu    sync.Mutex
	byEnd map[endpoint][]*conn // the latest last
	byAge list.List            // of *conn, likewise
	// waiting holds a channel, with room for one, for each call of await. The earliest is first.
	waiting map[endpoint][]chan *conn
}

func (p *pool) put(c *conn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if queue := p.waiting[c.to]; len(queue) > 0 {
		queue[0] <- c
		without(p.waiting, c.to, queue[0])
		return
	}
	if same := p.byEnd[c.to]; len(same) >= p.mostEach {
		p.drop(same[0])
	} else if p.byAge.Len() >= p.most {
		p.drop(p.byAge.Front().Value.(*conn))
	}
	p.byEnd[c.to], c.age = append(p.byEnd[c.to], c), p.byAge.PushBack(c)
	if c.timer == nil {
		c.timer = time.AfterFunc(unwatched, func() { c.watched <- p.watch(c) })
	} else {
		c.timer.Reset(unwatched)
	}
}

// watch waits for anything to happen to an idle connection, and reports whether that was only its being taken.
func (p *pool) watch(c *conn) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if c.age == nil {
		return true
	}
	err := c.raw.SetReadDeadline(time.Now().Add(p.life)) // under the lock, so that it cannot undo that of take
	if err == nil {
		p.mu.Unlock()
		_, err = c.reader.Peek(1)
		p.mu.Lock()
	}
	if c.age != nil {
		p.drop(c)
		return false
	}
	return errors.Is(err, os.ErrDeadlineExceeded)
}

// take returns the connection to an endpoint that was used last, or nil.
func (p *pool) take(to endpoint) *conn {
	for {
		p.mu.Lock()
		same := p.byEnd[to]
		if len(same) == 0 {
			p.mu.Unlock()
			return nil
		}
		c := same[len(same)-1]
		p.remove(c)
		p.mu.Unlock()
		if c.timer.Stop() || c.raw.SetReadDeadline(time.Unix(1, 0)) == nil && <-c.watched && c.raw.SetReadDeadline(time.Time{}) == nil {
			return c
		}
		c.close()
	}
}

// await is take that waits for a connection, until ctx ends.
func (p *pool) await(ctx context.Context, to endpoint) *conn {
	given := make(chan *conn, 1)
	p.mu.Lock()
	for len(p.byEnd[to]) > 0 {
		p.mu.Unlock()
		if c := p.take(to); c != nil {
			return c
		}
		p.mu.Lock()
	}
	p.waiting[to] = append(p.waiting[to], given)
	p.mu.Unlock()
	select {
	case c := <-given:
		return c
	case <-ctx.Done():
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	without(p.waiting, to, given)
	close(given)
	return <-given // nil, unless one came in the same moment
}

func (p *pool) remove(c *conn) {
	p.byAge.Remove(c.age)
	c.age = nil
	without(p.byEnd, c.to, c)
}

// without removes an element from an endpoint's list, and the list if that leaves it empty.
func without[T comparable](lists map[endpoint][]T, to endpoint, element T) {
	if rest := slices.DeleteFunc(lists[to], func(other T) bool { return other == element }); len(rest) > 0 {
		lists[to] = rest
	} else {
		delete(lists, to)
	}
}

func (p *pool) drop(c *conn) {
	p.remove(c)
	c.timer.Stop()
	_ = c.raw.SetReadDeadline(time.Time{}) // some connections, such as a net.Pipe, stay in memory until their deadline
	c.close()
}

func (p *pool) closeAll() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for p.byAge.Len() > 0 {
		p.drop(p.byAge.Front().Value.(*conn))
	}
}

// Package callbacks runs a program's Colly callbacks as parts of a job: a step for OnRequest and for responses, and a
// sink for OnError. What the callbacks visit becomes requests of the job, so Colly never touches the network.
package callbacks

import (
	"context"
	"fmt"
	"hash/maphash"
	"net/http"
	"sync"

	"github.com/gocolly/colly/v2"

	"example.com/crawl/pipeline/extract"
)

// Session is what one program's callbacks share, in one job or in several that run one after another.
type Session struct {
	// InMemory is set if the job will not be resumed. Values in Ctx then need not be storable, and the bodies of
	// requests, which may hold passwords, are never stored.
	InMemory bool
	// Filters, if set, has the domains, URL patterns and depth that Colly holds each visit to.
	Filters *colly.Collector

	turn chan struct{} // held while callbacks run, unless they are concurrent

	// closing is read-held during Visit, so that the recorder which it chose stays open.
	closing sync.RWMutex

	// seed disguises the ids of requests with a body, where the body itself is kept off the disk.
	seed maphash.Seed

	mu       sync.Mutex
	bodies   map[uint64][]byte // by the request's id, if InMemory is set
	sets     []*set
	visited  map[uint64]bool
	inFlight map[uint64]*visitState // by the request's id
	open     []*recorder            // of the pages whose callbacks are running
	failure  error                  // see TakeFailure
}

// set is the callbacks of one collector. A program may have several, such as one for lists and one for detail pages.
type set struct {
	callbacks *extract.Callbacks
	handlers  *extract.Handlers // nil until they are first needed in a job
}

// visitState is what is held in memory for a request until it has ended.
type visitState struct {
	ctx    *colly.Context
	header http.Header
	// origin is where the header may be sent.
	origin string
	// announced is set once OnRequest has run.
	announced bool
}

// NewSession returns a session whose first set, number 0, takes the job's own seeds.
func NewSession(first *extract.Callbacks) *Session {
	return &Session{
		turn: make(chan struct{}, 1), sets: []*set{{callbacks: first}},
		visited: map[uint64]bool{}, inFlight: map[uint64]*visitState{},
		seed: maphash.MakeSeed(), bodies: map[uint64][]byte{},
	}
}

// AddSet adds callbacks that see only the requests which are made through them, and returns their number.
func (s *Session) AddSet(callbacks *extract.Callbacks) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sets = append(s.sets, &set{callbacks: callbacks})
	return len(s.sets) - 1
}

// compile takes up the callbacks as they are now.
func (s *Session) compile() (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, set := range s.sets {
		set.handlers, err = extract.CompileCallbacks(set.callbacks)
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Session) handlers(number int) (_ *extract.Handlers, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	set := s.sets[min(number, len(s.sets)-1)]
	if set.handlers == nil { // a callback has added the set
		set.handlers, err = extract.CompileCallbacks(set.callbacks)
	}
	return set.handlers, err
}

// inTurn calls the program's code, once no other page's is running. A panic becomes the error.
func (s *Session) inTurn(ctx context.Context, call func() error) (err error) {
	s.mu.Lock()
	concurrent := s.sets[0].callbacks.Concurrent
	s.mu.Unlock()
	if !concurrent {
		select {
		case s.turn <- struct{}{}:
			defer func() { <-s.turn }()
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic in a callback: %v", cause)
		}
	}()
	return call()
}

// markVisited reports whether the request with this id is new.
func (s *Session) markVisited(id uint64) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	isNew := !s.visited[id]
	s.visited[id] = true
	return isNew
}

// stateOf returns what is in memory for a request, or else makes it from what was stored.
func (s *Session) stateOf(c carried) (*visitState, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if state := s.inFlight[c.ID]; state != nil {
		return state, nil
	}
	ctx, err := decodeContext(c.Context)
	if err != nil {
		return nil, err
	}
	s.visited[c.ID] = true
	s.inFlight[c.ID] = &visitState{ctx: ctx, header: http.Header{}}
	return s.inFlight[c.ID], nil
}

// holdBody keeps a request's body in memory. It returns the id and the body to store in their place, from which
// nothing can be learned.
func (s *Session) holdBody(id uint64, body []byte) (storedID uint64, standIn []byte) {
	storedID = maphash.Comparable(s.seed, id)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.bodies[storedID] = body
	return storedID, fmt.Append(nil, storedID)
}

// bodyOf returns the body to send for one that was stored.
func (s *Session) bodyOf(id uint64, stored []byte) []byte {
	s.mu.Lock()
	defer s.mu.Unlock()
	if held, ok := s.bodies[id]; ok && len(stored) > 0 { // a redirect may have dropped it
		return held
	}
	return stored
}

func (s *Session) forget(id uint64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.inFlight, id)
}

func (s *Session) noteFailure(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.failure == nil {
		s.failure = err
	}
}

// TakeFailure returns, and forgets, the first error of a seed or of a callback.
func (s *Session) TakeFailure() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	failure := s.failure
	s.failure = nil
	return failure
}

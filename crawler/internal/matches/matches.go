// Package matches remembers which of a job's patterns, selectors and fields have ever
// matched, so that those which never did can be named when the job ends.
package matches

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"example.com/crawl/storage/frontier"
)

// noteName is the frontier's note with the names that have matched, one quoted name to a line.
const noteName = "matched"

// Set holds what is expected to match. The zero value is ready, and safe for concurrent use.
type Set struct {
	mu       sync.Mutex
	expected []*Expectation
}

// Expectation is one thing that should match at least once.
type Expectation struct {
	name    string
	matched atomic.Bool
	saved   bool
}

// Expect adds an expectation, or returns the one that has the name already. The name is
// shown to the user, as in `the follow selector "a.next"`, and is the identity across runs.
func (s *Set) Expect(name string) *Expectation {
	s.mu.Lock()
	defer s.mu.Unlock()
	if i := slices.IndexFunc(s.expected, func(e *Expectation) bool { return e.name == name }); i >= 0 {
		return s.expected[i]
	}
	added := &Expectation{name: name}
	s.expected = append(s.expected, added)
	return added
}

// Matched notes a match. It is cheap enough to call for each one.
func (e *Expectation) Matched() {
	if !e.matched.Load() {
		e.matched.Store(true)
	}
}

// HasMatched reports whether this run has noted a match, so that a costly test can be spared.
func (e *Expectation) HasMatched() bool { return e.matched.Load() }

func (e *Expectation) line() string { return strconv.Quote(e.name) + "\n" }

// Save stores the first matches that have come since it was last called.
func (s *Set) Save(ctx context.Context, f *frontier.Frontier) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, e := range s.expected {
		if e.saved || !e.matched.Load() {
			continue
		}
		err := f.EditNote(ctx, noteName, func(note string) string {
			if hasLine(note, e.line()) {
				return note
			}
			return note + e.line()
		})
		if err != nil {
			return err
		}
		e.saved = true
	}
	return nil
}

// Unmatched returns the names of the expectations that no run of the job has met. It
// returns none for a migrated job, whose earlier runs kept no record.
func (s *Set) Unmatched(ctx context.Context, f *frontier.Frontier) (names []string, err error) {
	if err := s.Save(ctx, f); err != nil || f.Job().MigratedFrom > 0 {
		return nil, err
	}
	note, err := f.Note(ctx, noteName)
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, e := range s.expected {
		if !hasLine(note, e.line()) {
			names = append(names, e.name)
		}
	}
	return names, err
}

func hasLine(text, line string) bool { return strings.Contains("\n"+text, "\n"+line) }

package control

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"example.com/crawl/crawler/internal/cause"
	"example.com/crawl/crawler/internal/status"
	"example.com/crawl/fetch/weburl"
	"example.com/crawl/storage/frontier"
)

// CancelList is a job's cancelled patterns. The zero value is empty.
type CancelList struct {
	adding   sync.Mutex // locked during a cancel
	patterns atomic.Pointer[[]weburl.Pattern]
}

// Load reads the patterns from the job's state, and reports whether they differ from those that it had.
func (c *CancelList) Load(ctx context.Context, f *frontier.Frontier) (changed bool, err error) {
	lines, err := status.CancelledPatterns(ctx, f)
	if err != nil {
		return false, err
	}
	var patterns []weburl.Pattern
	for _, line := range lines {
		pattern, err := weburl.CompilePattern(line)
		if err != nil {
			return false, errors.Join(frontier.ErrDamaged, err)
		}
		patterns = append(patterns, pattern)
	}
	before := c.patterns.Swap(&patterns)
	return before == nil || len(*before) != len(patterns), nil
}

// ForgetCancels takes back every cancel of a job.
func ForgetCancels(ctx context.Context, f *frontier.Frontier) error {
	return f.EditNote(ctx, status.CancelsNote, func(string) string { return "" })
}

// Reason returns why a URL is cancelled, or "" if it is not.
func (c *CancelList) Reason(url string) string {
	if patterns := c.patterns.Load(); patterns != nil {
		for _, pattern := range *patterns {
			if pattern.Match(weburl.Trusted(url)) {
				return "matches the cancelled pattern " + pattern.String()
			}
		}
	}
	return ""
}

// Covers reports whether an entry, which may be nil, is cancelled.
func (c *CancelList) Covers(e *frontier.Entry) bool { return e != nil && c.Reason(e.URL) != "" }

// Skip ends an entry that is covered. Its copy stays.
func (c *CancelList) Skip(e *frontier.Entry) {
	e.State, e.Target, e.Host, e.Fetch.NextURL = frontier.Skipped, 0, weburl.Trusted(e.URL).Host(), ""
	e.Result.Cause, e.Result.Reason, e.Result.Change = cause.Cancelled, c.Reason(e.URL), ""
}

// add stores a pattern, and ends the URLs in the frontier that it covers.
func (c *CancelList) add(ctx context.Context, f *frontier.Frontier, pattern string) (int64, error) {
	if _, err := weburl.CompilePattern(pattern); err != nil {
		return 0, &cause.UsageError{Err: err}
	}
	if strings.ContainsAny(pattern, "\n\x00") {
		return 0, cause.Usagef("the pattern holds a line break or a NUL")
	}
	c.adding.Lock()
	defer c.adding.Unlock()
	err := f.EditNote(ctx, status.CancelsNote, func(text string) string {
		if slices.Contains(strings.Split(text, "\n"), pattern) {
			return text
		}
		return text + pattern + "\n"
	})
	if err != nil {
		return 0, err
	}
	if _, err := c.Load(ctx, f); err != nil {
		return 0, err
	}
	return f.UpdateWhere(ctx, []frontier.State{frontier.Pending, frontier.Waiting}, c.Covers, c.Skip)
}

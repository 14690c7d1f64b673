package policy

import (
	"fmt"

	"example.com/crawl/crawler/internal/matches"
	"example.com/crawl/crawler/internal/scope"
	"example.com/crawl/fetch/weburl"
)

// watchedPattern is a pattern of the profile that the user is told about if it never matches.
type watchedPattern struct {
	weburl.Pattern
	expectation *matches.Expectation
}

// watchPatterns expects each of the profile's patterns to match.
func (p *Policy) watchPatterns() {
	for _, list := range []struct {
		kind     string
		patterns scope.Globs
	}{{"include", p.include}, {"exclude", p.exclude}, {"accept", p.accept}, {"rule", p.rules}} {
		for _, pattern := range list.patterns {
			name := fmt.Sprintf("the %s pattern %q", list.kind, pattern)
			p.watched = append(p.watched, watchedPattern{pattern, p.Matches.Expect(name)})
		}
	}
}

// noteMatches records which patterns match a URL that the job has met, in scope or not.
func (p *Policy) noteMatches(u weburl.URL) {
	for _, pattern := range p.watched {
		if !pattern.expectation.HasMatched() && pattern.Match(u) {
			pattern.expectation.Matched()
		}
	}
}

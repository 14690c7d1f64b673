// Package policy answers what a profile means for one URL: whether it is fetched,
// how, and what is made of it.
package policy

import (
	"cmp"
	"errors"
	"sync/atomic"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"example.com/crawl/configs"
	"example.com/crawl/crawler/internal/cause"
	"example.com/crawl/crawler/internal/matches"
	"example.com/crawl/crawler/internal/scope"
	"example.com/crawl/crawler/internal/seeds"
	"example.com/crawl/fetch/weburl"
)

// Policy is a validated profile, compiled. It is safe for concurrent use.
type Policy struct {
	*configs.Profile
	// HasCustomCode is set when the program has steps or callbacks of its own, which may want any page.
	HasCustomCode bool
	// VisitsOnly is set when the program's callbacks choose which pages are fetched.
	VisitsOnly bool
	// CustomSteps holds the name and the version of each of the program's named steps.
	CustomSteps []string
	// Reword is applied to reasons and warnings on their way into the job's files.
	Reword func(string) string
	// Matches records which patterns and selectors have matched.
	Matches *matches.Set
	// Template names outputs by column. It is nil unless the profile has one.
	Template *seeds.Template
	// Clean removes the parameters that the profile drops from links.
	Clean func(weburl.URL) weburl.URL
	// Began is when the job did, which is "today" for the test for endless calendars.
	Began time.Time
	// Round is the job's: 1, plus one for each refresh.
	Round int
	// LocalSite holds the local files of a link check.
	LocalSite LocalSite

	// signedIn is set once the job is known to have a credential.
	signedIn atomic.Bool
	// unsafeTargets has the reason for each URL that a link has shown to be unsafe.
	unsafeTargets *lru.Cache[weburl.URL, string]
	watched       []watchedPattern

	include, exclude, accept, rules scope.Globs
	pageRecipe                      string
}

// New compiles a profile.
func New(p *configs.Profile) (*Policy, error) {
	var errs []error
	compile := func(patterns []string) scope.Globs {
		globs, err := scope.CompileGlobs(patterns)
		errs = append(errs, err)
		return globs
	}
	policy := &Policy{
		Profile: p,
		Reword:  func(text string) string { return text },
		Matches: new(matches.Set),
		Clean:   scope.DropParams(p.Scope.DropParams),
		include: compile(p.Scope.Include),
		exclude: compile(p.Scope.Exclude),
		accept:  compile(p.Scope.Accept),
	}
	for _, rule := range p.Rules {
		policy.rules = append(policy.rules, compile([]string{rule.Match})...)
	}
	if p.Input.Name != "" {
		var err error
		policy.Template, err = seeds.ParseTemplate(p.Input.Name)
		errs = append(errs, err)
	}
	policy.watchPatterns()
	policy.watchForUnsafe()
	errs = append(errs, policy.findLocalSite())
	policy.pageRecipe = pageRecipe(p)
	return policy, errors.Join(errs...)
}

// Settings are those of the profile's fetch stage after the rules that match a URL,
// of which a later one overrides an earlier.
type Settings struct {
	Priority int
	Timeout  time.Duration
	Retries  int
	PerHost  int
	Delay    time.Duration
}

// Settings returns the settings of u.
func (p *Policy) Settings(u weburl.URL) Settings {
	stage := &p.Stages.Fetch
	s := Settings{Timeout: stage.Timeout, Retries: stage.Retries, PerHost: stage.PerHost, Delay: stage.Delay}
	for i, match := range p.rules {
		if !match.Match(u) {
			continue
		}
		rule := &p.Rules[i]
		s.Priority, s.Timeout = cmp.Or(rule.Priority, s.Priority), cmp.Or(rule.Timeout, s.Timeout)
		s.PerHost, s.Delay = cmp.Or(rule.PerHost, s.PerHost), cmp.Or(rule.Delay, s.Delay)
		if rule.Retries != nil {
			s.Retries = *rule.Retries
		}
	}
	return s
}

// Excluded reports whether the user's patterns keep u out. If start is set, u is where
// a crawl begins, which need not be among the pages that it is to include.
func (p *Policy) Excluded(u weburl.URL, start bool) cause.Failure {
	if i := p.exclude.Index(u); i >= 0 {
		return cause.Skip(cause.Excluded, "matches scope.exclude "+p.exclude[i].String())
	}
	for i, match := range p.rules {
		if p.Rules[i].Skip && match.Match(u) {
			return cause.Skip(cause.Excluded, "skipped by the rule for "+match.String())
		}
	}
	if len(p.include) > 0 && (!start || p.Scope.Links == configs.LinksNone) && !p.include.Match(u) {
		return cause.Skip(cause.Excluded, "matches no scope.include pattern")
	}
	return cause.Failure{}
}

// Accepts reports whether anything is to be saved of u.
func (p *Policy) Accepts(u weburl.URL) bool {
	return len(p.accept) == 0 || p.accept.Match(u)
}

// DefaultAgent is the User-Agent header of a profile that sets none.
const DefaultAgent = "crawl/0.1"

// Agent returns the job's User-Agent header, which also picks the rules in robots.txt.
func (p *Policy) Agent() string { return cmp.Or(p.HTTP.UserAgent, DefaultAgent) }

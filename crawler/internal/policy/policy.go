// Package policy answers what a profile means for one URL: whether it is fetched,
// how, and what is made of it.
package policy

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"example.com/crawl/configs"
	"example.com/crawl/crawler/internal/cause"
	"example.com/crawl/crawler/internal/scope"
	"example.com/crawl/crawler/internal/seeds"
	"example.com/crawl/fetch/weburl"
)

// Policy is a validated profile, compiled. It is safe for concurrent use.
type Policy struct {
	*configs.Profile
	// Custom is set when the program has steps or callbacks of its own, which may want any body.
	Custom bool
	// Template names outputs by column. It is nil unless the profile has one.
	Template *seeds.Template
	// Clean removes the parameters that the profile drops from links.
	Clean func(weburl.URL) weburl.URL
	// Began is when the job did, which is "today" for the test for endless calendars.
	Began time.Time
	// Round is the job's: 1, plus one for each refresh.
	Round int

	include, exclude, accept, matches scope.Globs
	pageRecipe, imageRecipe           string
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
		Clean:   scope.DropParams(p.Scope.DropParams),
		include: compile(p.Scope.Include),
		exclude: compile(p.Scope.Exclude),
		accept:  compile(p.Scope.Accept),
	}
	for _, rule := range p.Rules {
		policy.matches = append(policy.matches, compile([]string{rule.Match})...)
	}
	if p.Input.Name != "" {
		var err error
		policy.Template, err = seeds.ParseTemplate(p.Input.Name)
		errs = append(errs, err)
	}
	pixels := p.Images
	pixels.Enabled, pixels.Sizes, pixels.KeepOriginals, pixels.MaxPixels = false, nil, false, 0
	policy.imageRecipe = fingerprint(pixels)
	policy.pageRecipe = pageRecipe(p)
	return policy, errors.Join(errs...)
}

// pageRecipe covers the settings that decide which items and links are taken from a page.
// Those that only choose among the links, such as the depth, can be applied to an outline.
func pageRecipe(p *configs.Profile) string {
	rules := slices.Clone(p.Extract)
	var accept []string
	for i := range rules {
		rules[i].MinItems, accept = nil, p.Scope.Accept
	}
	return fingerprint(rules, accept, p.Follow, p.Scope.Links, p.Scope.Outside, p.Scope.Links == configs.LinksNone && p.Scope.Assets)
}

// Fingerprint changes with the settings that can change a job's results, and not
// with its pace or its credentials.
func (p *Policy) Fingerprint() string {
	var skips []string
	for _, rule := range p.Rules {
		if rule.Skip {
			skips = append(skips, rule.Match)
		}
	}
	return fingerprint(p.pageRecipe, p.Extract, p.Input, p.Scope, skips, p.Files, p.Images, p.Dataset, p.ItemsFormat, p.Markdown, p.Mirror, p.WARC,
		p.Limits.MaxDownload, p.Limits.MaxPageSize, p.HTTP.IgnoreRobots, p.HTTP.AllowPrivate, p.HTTP.Insecure, p.HTTP.CACert)
}

func fingerprint(settings ...any) string {
	text, _ := json.Marshal(settings) // a validated profile holds nothing that JSON refuses
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:6])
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
	for i, match := range p.matches {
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

// SkipReason is why a URL is not fetched. The zero SkipReason lets it through.
type SkipReason struct{ Cause, Reason string }

// Excluded reports whether the user's patterns keep u out. If start is set, u is where
// a crawl begins, which need not be among the pages that it is to include.
func (p *Policy) Excluded(u weburl.URL, start bool) SkipReason {
	if i := p.exclude.Index(u); i >= 0 {
		return SkipReason{cause.Excluded, "matches --exclude " + p.exclude[i].String()}
	}
	for i, match := range p.matches {
		if p.Rules[i].Skip && match.Match(u) {
			return SkipReason{cause.Excluded, "skipped by the rule for " + match.String()}
		}
	}
	if len(p.include) > 0 && (!start || p.Scope.Links == configs.LinksNone) && !p.include.Match(u) {
		return SkipReason{cause.Excluded, "matches no --include pattern"}
	}
	return SkipReason{}
}

// Accepts reports whether anything is to be saved of u.
func (p *Policy) Accepts(u weburl.URL) bool {
	return len(p.accept) == 0 || p.accept.Match(u)
}

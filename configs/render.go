package configs

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/andybalholm/cascadia"
)

// RenderMode says which pages are rendered in a browser.
type RenderMode string

// The values of [Profile.Render]. RenderDefault, the empty string, is written default.
const (
	RenderDefault RenderMode = ""
	RenderAuto    RenderMode = "auto"
	RenderAlways  RenderMode = "always"
	RenderNever   RenderMode = "never"
)

const defaultRenderText = "default"

func (RenderMode) choices() []string {
	return names(RenderAuto, RenderAlways, RenderNever, defaultRenderText)
}

func (m RenderMode) check() error { return checkChoice(m, cmp.Or(string(m), defaultRenderText)) }

// MarshalText implements encoding.TextMarshaler.
func (m RenderMode) MarshalText() ([]byte, error) {
	return []byte(cmp.Or(string(m), defaultRenderText)), nil
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (m *RenderMode) UnmarshalText(text []byte) error {
	*m = RenderMode(strings.ToLower(string(text)))
	if *m == defaultRenderText {
		*m = RenderDefault
	}
	return m.check()
}

// RenderStage sets the pace of rendering.
type RenderStage struct {
	// Concurrency is the number of pages that the browser holds at once, each
	// with about 150 MB of memory. Default 0: two for each CPU and one more, up
	// to 16.
	Concurrency int `yaml:"concurrency" min:"0"`
	// Queue is the number of pages that may wait; when it is full, fetching
	// pauses. Default 64.
	Queue int `yaml:"queue" min:"1"`
	// Timeout is how long a page is given to become ready, not counting its
	// requests' wait for the host's pace. After that it is taken as it is, and
	// reported. Default 30s.
	Timeout time.Duration `yaml:"timeout" min:"1"`
}

// Workers returns Concurrency, with 0 resolved for this machine.
func (s RenderStage) Workers() int { return cmp.Or(s.Concurrency, min(2*Stage{}.Workers()+1, 16)) }

// Rendering is what a profile and its rules say about rendering one page.
type Rendering struct {
	// Mode is never RenderDefault.
	Mode    RenderMode
	WaitFor string
	Scroll  bool
	Click   string
}

// RenderingWith returns the settings of a page that the given rules match.
func (p *Profile) RenderingWith(rules []Rule) Rendering {
	r := Rendering{Mode: p.Render, WaitFor: p.WaitFor, Scroll: p.Scroll, Click: p.Click}
	for _, rule := range rules {
		r.Mode = cmp.Or(rule.Render, r.Mode)
		r.WaitFor = cmp.Or(rule.WaitFor, r.WaitFor)
		r.Click = cmp.Or(rule.Click, r.Click)
		if rule.Scroll != nil {
			r.Scroll = *rule.Scroll
		}
	}
	rendersByDefault := []Kind{KindMarkdown, KindScrape, KindImages, KindCheck, KindMirror}
	switch {
	case r.Mode != RenderDefault:
	case r.WaitFor != "" || r.Scroll || r.Click != "" || p.Screenshot:
		r.Mode = RenderAlways
	case slices.Contains(rendersByDefault, p.Kind) || p.Browser != "":
		r.Mode = RenderAuto
	default:
		r.Mode = RenderNever
	}
	return r
}

// AsksForRendering reports whether a key or flag asks for a browser, as opposed to a built-in profile's default.
func (p *Profile) AsksForRendering() bool {
	asks := func(mode RenderMode, waitFor, click string, scroll bool) bool {
		return mode == RenderAuto || mode == RenderAlways || waitFor != "" || click != "" || scroll
	}
	return p.Screenshot || p.Browser != "" || asks(p.Render, p.WaitFor, p.Click, p.Scroll) ||
		slices.ContainsFunc(p.Rules, func(r Rule) bool {
			return asks(r.Render, r.WaitFor, r.Click, r.Scroll != nil && *r.Scroll)
		})
}

func (p *Profile) checkRendering() error {
	type selector struct{ key, text string }
	selectors := []selector{{"wait_for", p.WaitFor}, {"click", p.Click}}
	for i, rule := range p.Rules {
		selectors = append(selectors,
			selector{fmt.Sprintf("rules[%d].wait_for", i), rule.WaitFor},
			selector{fmt.Sprintf("rules[%d].click", i), rule.Click})
	}
	for _, s := range selectors {
		if _, err := cascadia.ParseGroup(s.text); s.text != "" && err != nil {
			return p.errorAt(s.key, fmt.Errorf("%q is not a CSS selector: %w", s.text, err))
		}
	}
	off := p.Render == RenderNever && !slices.ContainsFunc(p.Rules, func(r Rule) bool {
		return r.Render == RenderAuto || r.Render == RenderAlways
	})
	const needsRendering = "has no effect while render is never"
	return p.refuse([]refusal{
		{off && p.WaitFor != "", "wait_for", needsRendering},
		{off && p.Scroll, "scroll", needsRendering},
		{off && p.Click != "", "click", needsRendering},
		{off && p.Screenshot, "screenshot", needsRendering},
	})
}

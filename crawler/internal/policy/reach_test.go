package policy

import (
	"strings"
	"testing"

	"example.com/crawl/configs"
	"example.com/crawl/fetch/weburl"
	"example.com/crawl/storage/frontier"
)

func compiled(t testing.TB, yaml string) *Policy {
	t.Helper()
	profile, err := configs.Parse([]byte("extends: site\n"+yaml), ".")
	if err == nil {
		err = profile.Validate()
	}
	if err != nil {
		t.Fatal(err)
	}
	p, err := New(profile)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func docsPage() *Source {
	return &Source{
		URL:   weburl.Trusted("https://www.example.com/docs/a"),
		Reach: frontier.Reach{Depth: 1, Roles: frontier.Page, Root: len("/docs/")},
	}
}

func TestReach(t *testing.T) {
	for _, c := range []struct {
		yaml, ref string
		via       Via
		cause     string
		roles     frontier.Role
	}{
		{"", "http://www.example.com/docs/b", ViaLink, "", frontier.Page},
		{"", "/docs-old/b", ViaLink, "out-of-scope", frontier.Page},
		{"", "/blog", ViaChoice, "", frontier.Page},
		{"", "//cdn.test/a.png", ViaAsset, "", frontier.Asset},
		{"", "//cdn.test/player", ViaFrame, "", frontier.Asset},
		{"", "//cdn.test/a.png", ViaVisit, "out-of-scope", frontier.Page},
		{"scope: {include: '*.png'}", "//cdn.test/a.png", ViaVisit, "", frontier.Page},
		{"scope: {include: '*.png'}", "//cdn.test/a.png", ViaChoice, "out-of-scope", frontier.Page},
		{"scope: {mode: host}", "//shop.example.com/", ViaLink, "out-of-scope", frontier.Page},
		{"scope: {mode: domain}", "//shop.example.com/", ViaLink, "", frontier.Page},
		{"scope: {depth: 1}", "b", ViaLink, "too-deep", frontier.Page},
		{"scope: {depth: 1}", "b", ViaRefresh, "", frontier.Page},
		{"scope: {depth: 1, outside: true}", "b", ViaLink, "", frontier.Outside},
		{"scope: {exclude: '*.png'}", "a.png?v=1", ViaAsset, "excluded", frontier.Asset},
		{"", "a/a/a/a/", ViaLink, "trap", frontier.Page},
		{"scope: {ignore_traps: true}", "a/a/a/a/", ViaLink, "", frontier.Page},
	} {
		p, from := compiled(t, c.yaml), docsPage()
		to, _ := from.URL.Resolve(c.ref)
		reach, skip := p.Reach(from, to, c.via)
		if link := p.Link(1, to, reach, skip); string(link.Cause) != c.cause || link.Roles != c.roles {
			t.Errorf("%s under %q: %+v", c.ref, c.yaml, link)
		}
	}
}

func TestLanding(t *testing.T) {
	seed := weburl.Trusted("https://example.com/")
	for at, want := range map[string]string{
		"https://www.example.com/en/home": "/", "https://example.org/project/": "/project/",
	} {
		to := weburl.Trusted(at)
		if root := Landing(seed, 1, to); to.Path()[:root] != want {
			t.Errorf("landing at %s gives the root %d, want %s", at, root, want)
		}
	}
}

func TestOnlyWhatChangesResultsChangesTheFingerprint(t *testing.T) {
	const rule = "extract: [{name: a, fields: {t: title}}]\n"
	base := compiled(t, rule)
	for yaml, want := range map[string][2]bool{ // whether the job, and what is taken from a page, change
		rule + "stages: {fetch: {concurrency: 1}}":             {false, false},
		rule + "rules: [{match: '*', priority: 1}]":            {false, false},
		rule + "rules: [{match: '*.zip', skip: true}]":         {true, false},
		rule + "scope: {depth: 1}":                             {true, false},
		rule + "scope: {accept: '*.html'}":                     {true, true},
		strings.Replace(rule, "name", "min_items: 5, name", 1): {true, false},
		strings.Replace(rule, "title", "h1", 1):                {true, true},
	} {
		p := compiled(t, yaml)
		if got := [2]bool{p.Fingerprint() != base.Fingerprint(), p.ExtractRecipe() != base.ExtractRecipe()}; got != want {
			t.Errorf("%q: got %v, want %v", yaml, got, want)
		}
	}
}

func FuzzLinksStayUnderTheSeed(f *testing.F) {
	for _, ref := range []string{
		"b", "../b", "%2e%2e/b", "..;jsessionid=1/b", `\\other.test/docs/`, "//www.example.com:444/docs/",
	} {
		f.Add(ref)
	}
	p, from := compiled(f, ""), docsPage()
	f.Fuzz(func(t *testing.T, ref string) {
		to, err := from.URL.Resolve(ref)
		if err != nil {
			return
		}
		to = p.Clean(to)
		reach, skip := p.Reach(from, to, ViaLink)
		link := p.Link(1, to, reach, skip)
		_, rest, _ := strings.Cut(link.URL, "://")
		if link.State == frontier.Pending && !strings.HasPrefix(rest, "www.example.com/docs/") {
			t.Errorf("%q leads to %s", ref, link.URL)
		}
	})
}

// Package cookies is a cookie jar of bounded size. Unlike net/http's, it gives back each cookie's attributes, so that
// a browser can share it.
package cookies

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"golang.org/x/net/publicsuffix"

	"example.com/crawl/fetch/weburl"
)

const (
	maxCookie  = 5 << 10 // bytes of name and value; browsers allow 4 KiB
	maxPerSite = 180     // as in browsers
	maxSites   = 8192
	maxBytes   = 16 << 20
)

// Jar keeps cookies by site. When it is full, it forgets the site that was used longest ago. It is safe for
// concurrent use.
type Jar struct {
	used atomic.Bool // false until the first cookie, so that a crawl without cookies never takes the lock

	mu     sync.Mutex
	loaded map[string]*site // the sites in the user's cookie file, which are never forgotten
	recent *simplelru.LRU[string, *site]
	bytes  int // of the sites in recent
}

// site holds the cookies of one registrable domain, such as example.co.uk.
type site struct {
	cookies []Cookie // the one set longest ago is first
	bytes   int
}

// New returns an empty jar.
func New() *Jar {
	j := &Jar{loaded: map[string]*site{}}
	onEvict := func(_ string, s *site) { j.bytes -= s.bytes }
	j.recent, _ = simplelru.NewLRU(maxSites, onEvict) // fails only for a size below one
	return j
}

func siteName(u weburl.URL) string {
	host := hostOf(u)
	if isIP(host) {
		return host
	}
	name, _ := publicsuffix.EffectiveTLDPlusOne(host)
	return cmp.Or(name, host)
}

// Cookies returns the cookies that a request for u carries, longest path first.
func (j *Jar) Cookies(u weburl.URL) []Cookie {
	if !j.used.Load() {
		return nil
	}
	name, now := siteName(u), time.Now()
	j.mu.Lock()
	defer j.mu.Unlock()
	s := j.find(name)
	if s == nil {
		return nil
	}
	var found []Cookie
	for _, c := range s.cookies {
		if c.goesTo(u) && !c.expired(now) {
			found = append(found, c)
		}
	}
	slices.SortStableFunc(found, func(a, b Cookie) int { return len(b.Path) - len(a.Path) })
	return found
}

// Header returns the Cookie header for a request, or "".
func (j *Jar) Header(u weburl.URL) string {
	var pairs []string
	for _, c := range j.Cookies(u) {
		pairs = append(pairs, strings.TrimPrefix(c.Name+"="+c.Value, "="))
	}
	return strings.Join(pairs, "; ")
}

// Store takes the Set-Cookie values of a response.
func (j *Jar) Store(u weburl.URL, lines []string) {
	var cookies []Cookie
	for _, line := range lines {
		if len(line) <= maxCookie {
			cookies = append(cookies, parse(line, time.Now()))
		}
	}
	j.Set(u, cookies)
}

// Set stores cookies on behalf of u. It ignores those that u may not set.
func (j *Jar) Set(u weburl.URL, cookies []Cookie) {
	if len(cookies) == 0 || u.IsZero() {
		return
	}
	name := siteName(u)
	j.used.Store(true)
	j.mu.Lock()
	defer j.mu.Unlock()
	s := j.find(name)
	if s == nil {
		s = &site{}
		j.recent.Add(strings.Clone(name), s)
	}
	before := s.bytes
	for _, c := range cookies {
		s.set(u, c)
	}
	if j.loaded[name] != nil {
		return
	}
	j.bytes += s.bytes - before
	for j.bytes > maxBytes {
		j.recent.RemoveOldest()
	}
}

// find returns the named site, or nil.
func (j *Jar) find(name string) *site {
	if s, ok := j.loaded[name]; ok {
		return s
	}
	s, _ := j.recent.Get(name)
	return s
}

func (s *site) set(u weburl.URL, c Cookie) {
	if !c.complete(u) {
		return
	}
	if i := slices.IndexFunc(s.cookies, func(old Cookie) bool { return c.replaces(&old) }); i >= 0 {
		s.remove(i)
	}
	if c.expired(time.Now()) {
		return
	}
	// The strings are parts of a header or a URL, which may be far larger.
	c.Name, c.Value = strings.Clone(c.Name), strings.Clone(c.Value)
	c.Domain, c.Path = strings.Clone(c.Domain), strings.Clone(c.Path)
	s.cookies = append(s.cookies, c)
	s.bytes += c.size()
	if len(s.cookies) > maxPerSite {
		s.remove(0)
	}
}

func (s *site) remove(i int) {
	s.bytes -= s.cookies[i].size()
	s.cookies = slices.Delete(s.cookies, i, i+1)
}

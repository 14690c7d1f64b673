package policy

import (
	"encoding/base64"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"sync"
	"sync/atomic"

	"example.com/crawl/configs"
	"example.com/crawl/fetch/weburl"
)

// MaxSecretURLs is how many URLs of a job may have headers or a login of their own.
// They are held in memory, since secrets are never stored.
const MaxSecretURLs = 1_000_000

// Credentials gives each request the headers that were meant for its origin, and no
// others. It is safe for concurrent use.
type Credentials struct {
	headers []scopedHeader
	// unbound names a credential that was given for "the seeds' origin", if there is one.
	unbound string
	// signedIn is the policy's, which a list's credentials set.
	signedIn *atomic.Bool

	mu         sync.RWMutex
	seedOrigin string
	logins     map[string]string          // Authorization values by origin
	listed     map[weburl.URL]http.Header // what a list gave for one URL
}

type scopedHeader struct {
	name, value string
	origin      string          // empty for the seeds' origin
	harmless    bool            // may go to each of several seed origins
	only        *weburl.Pattern // of the rule that holds it
}

// NewCredentials returns the credentials of the profile.
func (p *Policy) NewCredentials() (*Credentials, error) {
	c := &Credentials{signedIn: &p.signedIn, logins: map[string]string{}, listed: map[weburl.URL]http.Header{}}
	add := func(h scopedHeader) error {
		if h.origin != "" {
			u, err := weburl.Parse(h.origin)
			if err != nil {
				return fmt.Errorf("the origin of the %s header: %w", h.name, err)
			}
			h.origin = u.Origin()
		} else if !h.harmless {
			c.unbound = h.name
		}
		c.headers = append(c.headers, h)
		return nil
	}
	addAll := func(headers []configs.Header, only *weburl.Pattern) error {
		for _, h := range headers {
			if err := add(scopedHeader{h.Name, h.Value.Reveal(), h.Origin, !h.IsCredential(), only}); err != nil {
				return err
			}
		}
		return nil
	}
	for _, login := range p.HTTP.User {
		if err := add(scopedHeader{name: "Authorization", value: basic(login.Reveal()), origin: login.Origin}); err != nil {
			return nil, err
		}
	}
	err := addAll(p.HTTP.Headers, nil)
	for i := 0; i < len(p.Rules) && err == nil; i++ {
		err = addAll(p.Rules[i].Headers, &p.rules[i])
	}
	return c, err
}

func basic(name, password string) string {
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(name+":"+password))
}

// NeedSeeds reports whether the seeds must be read to know where a credential may go.
func (c *Credentials) NeedSeeds() bool { return c.unbound != "" }

// NoteSeed binds the credentials that name no origin to that of a seed. It refuses a second origin.
func (c *Credentials) NoteSeed(seed weburl.URL) error {
	if c.unbound == "" {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.seedOrigin != "" && c.seedOrigin != seed.Origin() {
		return fmt.Errorf("the seeds have several origins (%s, %s), so the %s header must name its own, "+
			"as in http.headers '%[1]s %[3]s: …' or http.user '%[1]s name:password'",
			c.seedOrigin, seed.Origin(), c.unbound)
	}
	c.seedOrigin = seed.Origin()
	return nil
}

// NoteListed remembers the login and the headers that a list gave with u; either may be
// nil. The headers are for u alone. So is the login, unless it is its origin's first.
func (c *Credentials) NoteListed(u weburl.URL, user *url.Userinfo, header http.Header) error {
	if user == nil && len(header) == 0 {
		return nil
	}
	if user != nil || hasCredentialHeader(header) {
		c.signedIn.Store(true)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.listed)+len(c.logins) >= MaxSecretURLs {
		return fmt.Errorf("more than %d URLs have headers or a login of their own: give them once, with http.headers "+
			"or http.user",
			MaxSecretURLs)
	}
	if user != nil {
		password, _ := user.Password()
		login := basic(user.Username(), password)
		if c.logins[u.Origin()] == "" {
			c.logins[u.Origin()] = login
		} else if c.logins[u.Origin()] != login {
			own := http.Header{"Authorization": {login}}
			maps.Copy(own, header)
			header = own
		}
	}
	if len(header) > 0 {
		c.listed[u] = header
	}
	return nil
}

// Knows reports whether NoteListed has been given something for u.
func (c *Credentials) Knows(u weburl.URL) bool {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.listed[u] != nil || c.logins[u.Origin()] != ""
}

// Header returns the headers of a request to to, on behalf of the listed URL, or
// nil. If named is set, the user named to's host in a seed.
func (c *Credentials) Header(listed, to weburl.URL, named bool) http.Header {
	c.mu.RLock()
	defer c.mu.RUnlock()
	if len(c.headers)+len(c.logins)+len(c.listed) == 0 {
		return nil
	}
	origin, header := to.Origin(), http.Header{}
	if login := c.logins[origin]; login != "" {
		header.Set("Authorization", login)
	}
	for _, h := range c.headers {
		meant := h.origin == origin || h.origin == "" && (h.harmless && named || origin == c.seedOrigin)
		if meant && (h.only == nil || h.only.Match(to)) {
			header.Set(h.name, h.value)
		}
	}
	if listed.Origin() == origin {
		maps.Copy(header, c.listed[listed])
	}
	return header
}

package browser

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/network"

	"example.com/crawl/fetch"
	"example.com/crawl/fetch/weburl"
)

// cookieSync makes one jar of the browser's cookies and the fetcher's. The fetcher's jar decides what is sent. The
// browser is given a copy for each page, and what the page's scripts change in the copy is written back.
type cookieSync struct {
	tab *tab
	jar Jar

	mu   sync.Mutex
	page weburl.URL
	// known holds the browser's cookies for the page, as last seen.
	known map[cookieKey]fetch.Cookie
	// lastHeader is the Cookie header of the browser's latest request.
	lastHeader string
}

type cookieKey struct {
	name, domain, path string
	subdomains         bool
}

func keyOf(c fetch.Cookie) cookieKey { return cookieKey{c.Name, c.Domain, c.Path, c.Subdomains} }

// enterPage makes the browser's cookies for a page equal to the jar's.
func (s *cookieSync) enterPage(ctx context.Context, page weburl.URL) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.page = page
	held, err := s.read(ctx)
	if err != nil {
		return err
	}
	s.known = held
	// Other tabs share the browser's cookies, so one that only the browser has may be on its way to the jar.
	for _, c := range s.jar.Cookies(page) {
		if old, ok := held[keyOf(c)]; ok && old.Value == c.Value {
			continue
		}
		params := network.SetCookiesParams{Cookies: []*network.CookieParam{toBrowser(c, page)}}
		if send(s.tab, network.SetCookies, params) { // the browser refuses some cookies that the jar takes
			s.known[keyOf(c)] = c
		}
	}
	return nil
}

// beforeRequest writes back the page's changes if the browser's Cookie header suggests that there are any.
func (s *cookieSync) beforeRequest(ctx context.Context, header string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if header != s.lastHeader {
		s.lastHeader = header
		_ = s.writeBack(ctx) // it fails only when the visit is over, and the request with it
	}
}

// save writes back the page's changes.
func (s *cookieSync) save(ctx context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.writeBack(ctx)
}

// writeBack needs s.mu to be held.
func (s *cookieSync) writeBack(ctx context.Context) error {
	if s.page.IsZero() {
		return nil
	}
	held, err := s.read(ctx)
	if err != nil {
		return err
	}
	var changed []fetch.Cookie
	for key, c := range held {
		if old, ok := s.known[key]; !ok || old.Value != c.Value {
			changed = append(changed, c)
		}
	}
	for key, c := range s.known {
		if _, ok := held[key]; !ok {
			c.Expires = time.Unix(1, 0)
			changed = append(changed, c)
		}
	}
	// Only a server can change an HttpOnly cookie, and the jar has heard from it first.
	changed = slices.DeleteFunc(changed, func(c fetch.Cookie) bool { return c.HTTPOnly })
	if len(changed) > 0 {
		s.jar.SetCookies(s.page, changed)
	}
	s.known = held
	return nil
}

func (s *cookieSync) read(ctx context.Context) (map[cookieKey]fetch.Cookie, error) {
	answer, err := cdp.Call(ctx, s.tab.session, network.GetCookies,
		network.GetCookiesParams{URLs: []string{s.page.String()}})
	if err != nil {
		return nil, err
	}
	held := map[cookieKey]fetch.Cookie{}
	for _, c := range answer.Cookies {
		cookie := fromBrowser(c)
		held[keyOf(cookie)] = cookie
	}
	return held, nil
}

func toBrowser(c fetch.Cookie, page weburl.URL) *network.CookieParam {
	param := &network.CookieParam{
		Name: c.Name, Value: c.Value, URL: page.Origin(), Path: c.Path, Secure: c.Secure, HTTPOnly: c.HTTPOnly,
	}
	if c.Subdomains {
		param.Domain = "." + c.Domain
	}
	if !c.Expires.IsZero() {
		param.Expires = cdp.TimeSinceEpoch(c.Expires.Unix())
	}
	for name, mode := range sameSiteModes() {
		if mode == c.SameSite {
			param.SameSite = name
		}
	}
	return param
}

func fromBrowser(c *network.Cookie) fetch.Cookie {
	cookie := fetch.Cookie{
		Name: c.Name, Value: c.Value, Path: c.Path, Secure: c.Secure, HTTPOnly: c.HTTPOnly,
		SameSite: sameSiteModes()[c.SameSite],
	}
	cookie.Domain, cookie.Subdomains = strings.CutPrefix(c.Domain, ".")
	if !c.Session {
		cookie.Expires = time.Unix(int64(c.Expires), 0)
	}
	return cookie
}

func sameSiteModes() map[network.CookieSameSite]http.SameSite {
	return map[network.CookieSameSite]http.SameSite{
		network.CookieSameSiteStrict: http.SameSiteStrictMode,
		network.CookieSameSiteLax:    http.SameSiteLaxMode,
		network.CookieSameSiteNone:   http.SameSiteNoneMode,
	}
}

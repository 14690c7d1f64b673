package login

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"time"

	"example.com/crawl/configs"
	"example.com/crawl/crawler/internal/part"
	"example.com/crawl/crawler/internal/policy"
	"example.com/crawl/crawler/internal/scope"
	"example.com/crawl/fetch"
	"example.com/crawl/fetch/browser"
	"example.com/crawl/fetch/weburl"
	"example.com/crawl/pipeline/extract"
)

const requestTimeout = time.Minute

// Error is a login that has failed. It stops the job, since another try could lock the account.
type Error struct {
	URL    weburl.URL
	Reason string
}

func (e *Error) Error() string {
	return fmt.Sprintf("the login at %s failed, and was not tried again: %s", e.URL, e.Reason)
}

// form sends the profile's login form.
type form struct {
	env    *part.Env
	next   part.Fetcher
	url    weburl.URL
	inputs []extract.Input
	marker *extract.Marker // nil without login.expect

	// usedBrowser is set if the form needed scripts. The marker may then need them too.
	usedBrowser bool
}

func newForm(env *part.Env, next part.Fetcher) (_ *form, err error) {
	login := env.Policy.Login
	f := &form{env: env, next: next}
	f.url, err = weburl.Parse(login.URL)
	if err != nil {
		return nil, err
	}
	for _, field := range login.Fields {
		f.inputs = append(f.inputs, extract.Input{Name: field.Name, Value: field.Value.Reveal()})
	}
	if login.Expect != "" {
		marker, err := extract.CompileMarker(login.Expect)
		f.marker = &marker
		return f, err
	}
	return f, nil
}

func (f *form) refused(format string, args ...any) error {
	return &Error{URL: f.url, Reason: fmt.Sprintf(format, args...)}
}

// isLoginPage reports whether u is the form's URL, perhaps with more in its query, such as the page to return to.
func (f *form) isLoginPage(u weburl.URL) bool {
	if u.WithoutQuery() != f.url.WithoutQuery() {
		return false
	}
	wanted, _ := url.ParseQuery(f.url.Query()) // what cannot be parsed is not compared
	given, _ := url.ParseQuery(u.Query())
	for name := range wanted {
		if !given.Has(name) || name != "next" && !strings.Contains(name, "redirect") && given.Get(name) != wanted.Get(name) {
			return false
		}
	}
	return true
}

// send signs in. It returns a page that has shown the marker, if it has met one.
func (f *form) send(ctx context.Context) (proof weburl.URL, err error) {
	page, err := f.browse(ctx, extract.Request{URL: f.url}, weburl.URL{})
	if err != nil {
		return proof, err
	}
	if f.marker != nil && f.marker.On(page) && !page.HasForm(f.inputs) {
		return page.URL, nil // the job's cookies were enough
	}
	if page.Status/100 == 5 || page.Status == http.StatusNotFound {
		return proof, f.refused("the page answered HTTP %d", page.Status)
	}
	request, err := page.FillForm(f.inputs)
	if err != nil || f.env.Policy.Render == configs.RenderAlways {
		return proof, f.sendInBrowser(ctx, err)
	}
	landing, err := f.browse(ctx, request, page.URL)
	if _, refused := errors.AsType[*Error](err); err != nil && !refused && ctx.Err() == nil {
		err = f.refused("%v", err) // the site may have had the form, so it is not sent again
	}
	switch {
	case err != nil:
		return proof, err
	case f.marker != nil && f.marker.On(landing):
		if landing.Request.Method == "" {
			proof = landing.URL
		}
		return proof, nil
	case landing.Status >= http.StatusBadRequest && (landing.Request.Method != "" || f.isLoginPage(landing.URL)):
		return proof, f.refused("the site refused it with HTTP %d; check login.fields", landing.Status)
	case landing.HasForm(f.inputs):
		return proof, f.refused("the site refused it and showed the form again; check login.fields")
	}
	return proof, nil
}

// sendInBrowser signs in where the page as served has no form that can be sent. why says so, or is nil.
func (f *form) sendInBrowser(ctx context.Context, why error) error {
	if f.env.SignIn == nil {
		return f.refused("%v; if scripts make the form, set `render` auto", why)
	}
	login := browser.Login{URL: f.url, Expect: f.env.Policy.Login.Expect}
	for _, input := range f.inputs {
		login.Fields = append(login.Fields, browser.Field(input))
	}
	f.usedBrowser = true
	err := f.env.SignIn(ctx, login, directRequester{f})
	switch {
	case err == nil || ctx.Err() != nil:
		return ctx.Err()
	case why != nil:
		return f.refused("%v; and in the browser: %v", why, err)
	}
	return f.refused("%v", err)
}

// mayHavePassword reports whether the form's values may be sent to u: within the login's own origin, or over TLS
// within its domain.
func (f *form) mayHavePassword(u weburl.URL) bool {
	return u.Origin() == f.url.Origin() || u.Scheme() == "https" && scope.Within(scope.Domain, f.url, 0, u)
}

// browse makes a request from the page at from, and follows its redirects as a browser does.
func (f *form) browse(ctx context.Context, request extract.Request, from weburl.URL) (*extract.Page, error) {
	for range policy.MaxRedirects {
		outgoing := fetch.Request{
			URL: request.URL, Method: request.Method, ContentType: request.ContentType, Body: request.Body,
			Accept: fetch.AcceptPage, Referrer: from, MaxBytes: int64(f.env.Policy.Limits.MaxPageSize),
		}
		if request.Method != "" {
			if !f.mayHavePassword(request.URL) {
				return nil, f.refused("the form would go to %s; if that is right, give a page there as login.url",
					request.URL.Origin())
			}
			outgoing.Header = http.Header{"Origin": {from.Origin()}}
		}
		response, err := directRequester{f}.Request(ctx, outgoing)
		if err != nil {
			return nil, err
		}
		if response.Location.IsZero() {
			defer response.Body.Close()
			page := pageOf(request.URL, response)
			page.Request, page.Body = request, bytes.Clone(page.Body)
			return page, nil
		}
		_ = response.Body.Close() // it is small, and in memory
		if response.Status != http.StatusTemporaryRedirect && response.Status != http.StatusPermanentRedirect {
			request = extract.Request{}
		}
		request.URL = response.Location
	}
	return nil, f.refused("more than %d redirects", policy.MaxRedirects)
}

// pageOf returns an answer as a page. One that cannot be read is empty.
func pageOf(u weburl.URL, r *fetch.Response) *extract.Page {
	page := &extract.Page{URL: u, Status: r.Status, Header: r.Header}
	if r.Body.Size <= extract.MaxPageBytes {
		page.Body, _ = r.Body.Bytes()
	}
	return page
}

// directRequester makes the login's requests. They do not wait for a turn at the host, because the requests that hold
// the turns are waiting for the login.
type directRequester struct{ *form }

func (r directRequester) Request(ctx context.Context, request fetch.Request) (*fetch.Response, error) {
	request.Named = request.URL.Host() == r.url.Host()
	request.Timeout = requestTimeout
	if header := r.env.Credentials.Header(request.URL, request.URL, request.Named); len(header) > 0 {
		maps.Copy(header, request.Header)
		request.Header = header
	}
	return r.next.Fetch(ctx, request)
}

func (directRequester) RobotsForbids(weburl.URL) bool { return false }

package login

import (
	"context"
	"net/http"
	"strings"

	"example.com/crawl/crawler/internal/cause"
	"example.com/crawl/crawler/internal/policy"
	"example.com/crawl/crawler/internal/scope"
	"example.com/crawl/fetch"
	"example.com/crawl/fetch/weburl"
	"example.com/crawl/pipeline/extract"
)

// verdict is what an answer says about the session.
type verdict uint8

const (
	signedIn  verdict = iota // or it says nothing
	marked                   // it shows the marker
	unsure                   // it is a redirect or an error, which may be what this URL always gives
	unmarked                 // it is a page without the marker
	signedOut                // it asks for a login
)

func (s *session) judge(u weburl.URL, r *fetch.Response) verdict {
	f := s.form
	if u.Host() != f.url.Host() && (!scope.Within(scope.Domain, f.url, 0, u) || len(f.env.Client.Cookies(u)) == 0) {
		return signedIn
	}
	switch {
	case f.isLoginPage(u):
		return signedIn // the site links to it
	case r.Status == http.StatusUnauthorized, !r.Location.IsZero() && f.isLoginPage(r.Location):
		return signedOut
	case !r.Location.IsZero():
		return doubtIf(strings.TrimSuffix(r.Location.Path(), "/") != strings.TrimSuffix(u.Path(), "/"))
	case r.Status/100 != 2:
		return doubtIf(r.Status/100 == 4 && r.Status != http.StatusTooManyRequests)
	case strings.HasSuffix(r.MediaType, "json") && !r.Declined:
		return doubtIf(pageOf(u, r).ReportsError())
	case !policy.IsHTML(r.MediaType):
		return signedIn
	case r.Declined:
		return unsure
	}
	page := pageOf(u, r)
	if f.marker != nil && f.marker.On(page) {
		return marked
	}
	if page.HasForm(f.inputs) {
		return signedOut
	}
	return unmarked
}

func doubtIf(doubtful bool) verdict {
	if doubtful {
		return unsure
	}
	return signedIn
}

func (s *session) noteProof(u weburl.URL) {
	s.deciding.Lock()
	defer s.deciding.Unlock()
	s.proof = u
	s.hasProof.Store(true)
}

// decide deals with an answer that may mean that the session has ended. It signs in again if so, and reports whether
// the answer stands. If it does not and there is no error, the request is to be repeated.
func (s *session) decide(ctx context.Context, u weburl.URL, v verdict, logins, repeats int) (stands bool, err error) {
	s.deciding.Lock()
	defer s.deciding.Unlock()
	locked := cause.Failure{Cause: cause.Credentials, Reason: "it asks for a login even after signing in"}
	switch {
	case repeats == maxRepeats:
		locked.Temporary = true
		return false, locked
	case s.logins > logins:
		return false, nil // another request has signed in since
	case !s.proof.IsZero():
		alive, err := s.stillSignedIn(ctx)
		if err != nil || alive && v != signedOut {
			return err == nil, err
		}
		if alive {
			return false, locked
		}
	case v == unmarked && s.form.marker != nil && !s.form.usedBrowser:
		return false, s.refuse("neither the page that it led to nor %s has login.expect", u)
	case v != signedOut:
		s.hasServed.CompareAndSwap(false, v == unmarked)
		return true, nil
	case !s.hasServed.Load() && !s.form.usedBrowser:
		return false, s.refuse("%s still asks for a login", u)
	}
	if s.useless.Add(1) > maxUseless {
		return false, locked
	}
	return false, s.signIn()
}

// stillSignedIn asks again for the page that has shown the marker.
func (s *session) stillSignedIn(ctx context.Context) (bool, error) {
	page, err := s.form.browse(ctx, extract.Request{URL: s.proof}, weburl.URL{})
	if err != nil {
		return false, err
	}
	return s.form.marker.On(page), nil
}

// refuse records that the login turns out not to have worked.
func (s *session) refuse(format string, args ...any) error {
	s.cookies.Lock()
	defer s.cookies.Unlock()
	s.refusal = s.form.refused(format, args...)
	return s.refusal
}

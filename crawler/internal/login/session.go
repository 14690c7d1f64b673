// Package login signs in through a site's form before the first request, and again whenever the session ends.
//
// It is a fetcher in the job's chain, so it serves every profile. Its own requests are no URLs of the job: nothing
// stores or records them, and so the password reaches no file.
package login

import (
	"context"
	"errors"
	"strings"
	"sync"
	"sync/atomic"

	"example.com/crawl/crawler/internal/cause"
	"example.com/crawl/crawler/internal/part"
	"example.com/crawl/fetch"
	"example.com/crawl/fetch/weburl"
)

const (
	// maxRepeats is how often one request is repeated because the session has ended.
	maxRepeats = 8
	// maxUseless is how many logins in a row may fail to help before no more are made.
	maxUseless = 3
)

// session is the fetcher that keeps the job signed in.
type session struct {
	form *form
	next part.Fetcher
	// run is the job's context. A login goes on when the request that began it has timed out.
	run context.Context

	// cookies is read-held from the start of a request until its header has arrived, and held during a login. Otherwise
	// a late answer to a signed-out request could replace the new session's cookie.
	cookies sync.RWMutex
	logins  int   // made so far
	refusal error // set once a login has failed, after which none is tried

	// deciding is held while the session is checked or renewed, and guards what follows.
	deciding sync.Mutex
	// proof is a page that has shown the marker. It is zero until one has.
	proof weburl.URL

	// hasServed is set once the site has answered a request without asking for a login.
	hasProof, hasServed atomic.Bool
	// useless counts the logins since one last made a repeated request succeed.
	useless atomic.Int32
}

// NewFetcher returns the fetcher of a profile that has a login.
func NewFetcher(ctx context.Context, env *part.Env, next part.Fetcher) (part.Fetcher, error) {
	if env.Policy.Login.IsZero() {
		return nil, nil
	}
	form, err := newForm(env, next)
	if err != nil {
		return nil, &cause.UsageError{Err: err}
	}
	return &session{form: form, next: next, run: ctx}, nil
}

func (s *session) Fetch(ctx context.Context, request fetch.Request) (*fetch.Response, error) {
	if request.URL.Path() == "/robots.txt" || strings.HasPrefix(request.URL.Scheme(), "file") {
		return s.next.Fetch(ctx, request)
	}
	for repeats := 0; ; repeats++ {
		response, logins, err := s.send(ctx, request)
		if err != nil {
			return nil, err
		}
		verdict := s.judge(request.URL, response)
		if verdict == marked && request.Method == "" && !s.hasProof.Load() {
			s.noteProof(request.URL)
		}
		if verdict == marked || verdict == signedIn {
			s.hasServed.CompareAndSwap(false, response.Status/100 == 2)
			if repeats > 0 {
				s.useless.Store(0)
			}
			return response, nil
		}
		stands, err := s.decide(ctx, request.URL, verdict, logins, repeats)
		if stands {
			return response, nil
		}
		_ = response.Body.Close() // a spool file that stays is removed with its folder
		if err != nil {
			return nil, err
		}
	}
}

// send makes a request, after the first login. It also returns how many logins had been made before it.
func (s *session) send(ctx context.Context, request fetch.Request) (_ *fetch.Response, logins int, err error) {
	s.cookies.RLock()
	if s.logins == 0 {
		s.cookies.RUnlock()
		if err := s.signInFirst(); err != nil {
			return nil, 0, err
		}
		s.cookies.RLock()
	}
	logins, err = s.logins, s.refusal
	release := sync.OnceFunc(s.cookies.RUnlock)
	defer release()
	if err != nil {
		return nil, logins, err
	}
	want := request.Want
	request.Want = func(r *fetch.Response) (int64, bool) {
		release()
		if want == nil {
			return 0, true
		}
		return want(r)
	}
	response, err := s.next.Fetch(ctx, request)
	return response, logins, err
}

func (s *session) signInFirst() error {
	s.deciding.Lock()
	defer s.deciding.Unlock()
	if s.logins > 0 {
		return nil
	}
	return s.signIn()
}

// signIn makes a login. The caller holds s.deciding.
func (s *session) signIn() error {
	s.cookies.Lock()
	defer s.cookies.Unlock()
	if s.refusal != nil {
		return s.refusal
	}
	proof, err := s.form.send(s.run)
	if _, refused := errors.AsType[*Error](err); refused {
		s.refusal = err
	}
	if err != nil {
		return err // any other is the network's, from before the form was sent, and the request is tried again
	}
	s.logins++
	if !proof.IsZero() {
		s.proof = proof
		s.hasProof.Store(true)
	}
	s.form.env.Log.Info().Str("url", s.form.url.String()).Int("logins", s.logins).Msg("signed in")
	return nil
}

package browser

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"example.com/crawl/fetch/retry"
	"example.com/crawl/fetch/weburl"
)

// The errors of [Browser.SignIn] that the login's settings may have caused.
var (
	ErrNoField     = errors.New("the page has no such field")
	ErrOtherOrigin = errors.New("the login page leads to another origin, which is not given the fields")
	ErrNotSignedIn = errors.New("the page after the login does not match login.expect")
)

// Field is a value to type into the input with this name or id.
type Field struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// Login describes a form to fill in and send.
type Login struct {
	// URL is the page with the form.
	URL weburl.URL
	// Fields may be spread over several steps, such as the name first and the password next.
	Fields []Field
	// Expect is a CSS selector that matches once the login has succeeded. By default, sending the form is success.
	Expect string
	// Fetcher answers all requests, those that hold the fields too. It should not record them.
	Fetcher Fetcher
	// Timeout bounds the whole login.
	Timeout time.Duration
}

// SignIn fills in a login form and sends it. The cookies that result are in [Options.Jar], and what the site keeps
// in local storage stays in the browser's memory for the pages rendered later.
func (b *Browser) SignIn(ctx context.Context, login Login) error {
	v, err := b.startVisit(ctx, login.Fetcher, login.Timeout, nil)
	if err != nil {
		return err
	}
	err = v.explain(ctx, v.signIn(login))
	v.finish(err != nil)
	return err
}

func (v *visit) signIn(login Login) error {
	ctx, cancel := v.withTimeout()
	defer cancel()
	err := v.sendForm(ctx, login)
	if err == nil && login.Expect != "" {
		// A ready page rarely changes, and a wrong password should not cost the whole timeout.
		expecting, stop := context.WithTimeout(ctx, graceTime)
		defer stop()
		err = v.waitFor(expecting, login.Expect)
		if err != nil && expecting.Err() != nil {
			return ErrNotSignedIn
		}
	}
	if err != nil && ctx.Err() != nil {
		return fmt.Errorf("the login did not end within %s", login.Timeout)
	}
	return err
}

func (v *visit) sendForm(ctx context.Context, login Login) error {
	if err := v.navigate(ctx, login.URL); err != nil {
		return err
	}
	for left := slices.Clone(login.Fields); len(left) > 0; {
		if err := v.waitReady(ctx); err != nil {
			return err
		}
		if origin := v.origin(); origin != login.URL.Origin() && origin != "https://"+login.URL.Host() {
			return fmt.Errorf("%w: %s", ErrOtherOrigin, origin)
		}
		v.traffic.forgetPolls()
		sent, err := callScript[[]string](ctx, v.tab, "fillIn", left)
		if err != nil {
			return err
		}
		if len(sent) == 0 {
			return fmt.Errorf("%w: %s", ErrNoField, left[0].Name)
		}
		left = slices.DeleteFunc(left, func(f Field) bool { return slices.Contains(sent, f.Name) })
		if err := retry.Sleep(ctx, recheckInterval); err != nil { // a form is sent a moment after the click
			return err
		}
	}
	return v.waitReady(ctx)
}

func (v *visit) origin() string {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.location.Origin()
}

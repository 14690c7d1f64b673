package policy

import (
	"net/http"
	"slices"

	lru "github.com/hashicorp/golang-lru/v2"

	"example.com/crawl/configs"
	"example.com/crawl/crawler/internal/cause"
	"example.com/crawl/crawler/internal/scope"
	"example.com/crawl/fetch/weburl"
)

// rememberedUnsafe is how many URLs are known to be unsafe from the links to them.
const rememberedUnsafe = 16384

func (p *Policy) watchForUnsafe() {
	p.signedIn.Store(hasCredentials(p.Profile))
	p.unsafeTargets, _ = lru.New[weburl.URL, string](rememberedUnsafe) // fails only for a size below one
}

// hasCredentials reports whether a profile gives any request a credential.
func hasCredentials(p *configs.Profile) bool {
	hasSecretHeader := func(headers []configs.Header) bool {
		return slices.ContainsFunc(headers, configs.Header.IsCredential)
	}
	return p.HTTP.Cookies != "" || p.HTTP.Netrc || len(p.HTTP.User) > 0 || p.Login.URL != "" ||
		hasSecretHeader(p.HTTP.Headers) ||
		slices.ContainsFunc(p.Rules, func(rule configs.Rule) bool { return hasSecretHeader(rule.Headers) })
}

func hasCredentialHeader(header http.Header) bool {
	for name := range header {
		if (configs.Header{Name: name}).IsCredential() {
			return true
		}
	}
	return false
}

// AvoidsUnsafe reports whether the job keeps away from links that act on something, as it does with a credential.
func (p *Policy) AvoidsUnsafe() bool { return p.signedIn.Load() && !p.Scope.FollowUnsafe }

// NoteLink judges a link in a page by its text and by any one-time token in it. If it is unsafe, its target is
// unsafe from now on, whatever else leads there. A token alone does not count in a redirect or in a step's request,
// where it is more likely a signature or a cursor.
func (p *Policy) NoteLink(to weburl.URL, text string) {
	reason := scope.UnsafeText(text, to)
	if reason == "" && scope.HasOneTimeToken(to) {
		reason = scope.UnsafeToken
	}
	if reason != "" {
		p.unsafeTargets.Add(p.Clean(to), reason)
	}
}

// Unsafe returns the skip of a URL that the job must not request with its credentials. It does not apply to seeds.
func (p *Policy) Unsafe(u weburl.URL) cause.Failure {
	if !p.AvoidsUnsafe() {
		return cause.Failure{}
	}
	reason := scope.UnsafeAddress(u)
	if reason == "" {
		reason, _ = p.unsafeTargets.Get(u)
	}
	if reason == "" {
		return cause.Failure{}
	}
	return cause.Skip(cause.UnsafeLink, reason+" (scope.follow_unsafe follows it)")
}

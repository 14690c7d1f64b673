package suspect

import (
	"bytes"
	"net/http"
	"slices"
	"strings"

	"example.com/crawl/fetch/weburl"
	"example.com/crawl/pipeline/markup"
)

const (
	// noticeWords is the most words of a page that is only a notice, with a site's menus left out.
	noticeWords = 80
	// mostChallengeLinks is the most links of a page that only asks for proof of being human.
	mostChallengeLinks = 4
)

// isChallenge reports whether a page only asks its reader to prove that they are no robot.
func (p *page) isChallenge(header http.Header, body []byte) bool {
	// Cloudflare and AWS WAF say so.
	if header.Get("Cf-Mitigated") == "challenge" || header.Get("X-Amzn-Waf-Action") != "" {
		return true
	}
	if p.length > noticeWords {
		return false
	}
	// The scripts of the common services. Ordinary pages load some of them too, but have more to say.
	scripts := []string{
		"_cf_chl_opt", "captcha-delivery.com", "px-captcha", "anubis_challenge", "/.well-known/sgcaptcha",
		"Incapsula incident",
	}
	hasMoreToOffer := p.links > mostChallengeLinks || p.asksForMessage
	return !hasMoreToOffer && saysChallenge(p.opening) || containsAny(body, scripts...)
}

func saysChallenge(excerpt []byte) bool {
	return containsAny(excerpt, "you are human", "you are a human", "you're human", "you're a human", "are you a robot",
		"are you human", "not a robot", "not a bot ", "checking your browser", " just a moment  ", "unusual traffic",
		"enable javascript and cookies to continue")
}

func saysSignIn(excerpt []byte) bool {
	return containsAny(excerpt, " sign in ", " log in ", " login ", " sign-in ", " signed in ", " logged in ")
}

// saysUnavailable reports whether an excerpt has the words in which sites turn a visitor away for a while.
func saysUnavailable(excerpt []byte) bool {
	return containsAny(excerpt, " maintenance  ", "for maintenance", "under maintenance", "scheduled maintenance",
		"maintenance mode", "back soon", "back shortly", "be right back", "temporarily unavailable", "service unavailable",
		"try again later", "too many requests", "rate limit", "access denied", "session expired", "session has expired",
		"database connection", "internal server error", "something went wrong", "account has been suspended",
		"wartungsarbeiten", "wartungsmodus", "en maintenance", "en mantenimiento", "in manutenzione", "em manutenção",
		"メンテナンス中", "维护中")
}

// isUnavailable reports whether a page only turns its reader away for a while.
func (p *page) isUnavailable() bool { return p.length <= noticeWords && saysUnavailable(p.opening) }

// isLogin reports whether a page is there for signing in. A form in the margin of a page does not make it
// so, and one in a long page only if something else was expected.
func (p *page) isLogin(at weburl.URL, unexpected bool) bool {
	const wordsWithMenus = 400
	if p.length <= noticeWords {
		return p.hasPassword || saysSignIn(p.opening) && (unexpected || p.links <= 1)
	}
	return p.hasPassword && (namesLogin(at) || unexpected && (p.length <= wordsWithMenus || saysSignIn(p.opening)))
}

// wasEmptied reports whether a page that listed items or links has only a few other words left between its menus.
func (p *page) wasEmptied(gaveItems bool) bool {
	const listLength = 10
	lostBlocks := countFalse(p.edit.keptBlocks)
	wasList := lostBlocks >= max(listLength, 3*len(p.blocks)) && (gaveItems || p.edit.before.links >= listLength)
	return wasList && p.links == 0 && p.length <= noticeWords/2 && len(p.edit.added) > 0
}

// namesLogin reports whether an address looks like that of a login page.
func namesLogin(u weburl.URL) bool {
	isSeparator := func(r rune) bool { return strings.ContainsRune("/.:=&?", r) }
	words := strings.FieldsFunc(strings.ToLower(u.Hostname()+weburl.Unescape(u.Path())), isSeparator)
	return slices.ContainsFunc(words, func(word string) bool {
		switch strings.NewReplacer("-", "", "_", "").Replace(word) {
		case "login", "logon", "signin", "userlogin", "wplogin", "servicelogin", "sso", "saml", "authorize", "authenticate":
			return true
		}
		return false
	})
}

// looksLikePage reports whether bytes begin as an HTML document, whatever type they were served as.
func looksLikePage(head []byte) bool {
	head = bytes.TrimLeft(head, "\ufeff \t\r\n")
	return markup.HasPrefixFold(head, "<!doctype html") || markup.HasPrefixFold(head, "<html")
}

func containsAny(text []byte, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return bytes.Contains(text, []byte(part)) })
}

// landingPlace returns the target of a redirect without the parameters that only say where the visitor came from.
func landingPlace(from, to weburl.URL) string {
	kept := slices.DeleteFunc(strings.Split(to.Query(), "&"), func(parameter string) bool {
		name, value, _ := strings.Cut(weburl.Unescape(parameter), "=")
		switch name {
		case "state", "nonce":
			return true
		case "path", "page", "p", "q", "id", "title", "file", "route", "doc": // which say what to show
			return false
		}
		return strings.Contains(value, weburl.Unescape(from.Path()))
	})
	return to.WithoutQuery().String() + "?" + strings.Join(kept, "&")
}

package suspect

import (
	"bytes"
	"net/http"
	"slices"
	"strings"

	"example.com/crawl/fetch/weburl"
	"example.com/crawl/pipeline/markup"
)

// noticeWords is the most words of a page that is only a notice, with a site's menus left out.
const noticeWords = 80

// isChallenge reports whether a page only asks its reader to prove that they are no robot.
func (p *page) isChallenge(header http.Header, body []byte) bool {
	// Cloudflare and AWS WAF say so.
	if header.Get("Cf-Mitigated") == "challenge" || header.Get("X-Amzn-Waf-Action") != "" {
		return true
	}
	if p.words > noticeWords {
		return false
	}
	phrases := []string{
		"you are human", "you are a human", "you're human", "you're a human", "are you a robot", "are you human",
		"not a robot", "not a bot", "checking your browser", "just a moment...", "unusual traffic",
		"enable javascript and cookies to continue",
	}
	// The scripts of the common services. Ordinary pages load some of them too, but have more to say.
	scripts := []string{
		"_cf_chl_opt", "captcha-delivery.com", "px-captcha", "anubis_challenge", "/.well-known/sgcaptcha",
		"Incapsula incident",
	}
	return containsAny(p.opening, phrases) || containsAny(body, scripts)
}

// isLogin reports whether a page is there for signing in. A form in the margin of a long page does not make it so.
func (p *page) isLogin(at weburl.URL) bool {
	const wordsWithMenus = 400
	asks := p.hasPassword || p.words <= noticeWords && containsAny(p.opening, []string{"sign in", "log in", "login"})
	return asks && p.words <= wordsWithMenus || p.hasPassword && namesLogin(at)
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

func containsAny(text []byte, parts []string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return bytes.Contains(text, []byte(part)) })
}

// landingPlace returns the target of a redirect without the parameters that only say where the visitor came from.
func landingPlace(from, to weburl.URL) string {
	kept := slices.DeleteFunc(strings.Split(to.Query(), "&"), func(parameter string) bool {
		name, value, _ := strings.Cut(weburl.Unescape(parameter), "=")
		perVisit := name == "state" || name == "nonce"
		return perVisit || strings.Contains(value, weburl.Unescape(from.Path()))
	})
	return to.WithoutQuery().String() + "?" + strings.Join(kept, "&")
}

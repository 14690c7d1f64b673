package seeds

import (
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/publicsuffix"

	"example.com/crawl/fetch/weburl"
)

// ParseAddress parses a URL as people type it, perhaps without its scheme. It also returns its login.
func ParseAddress(text string) (weburl.URL, *url.Userinfo, error) {
	text = trim(text)
	if scheme := impliedScheme(text); scheme != "" {
		text = scheme + "://" + strings.TrimPrefix(text, "//")
	}
	return weburl.ParseWithUser(text)
}

// isAddress reports whether text is meant as a URL, be it a valid one or not.
func isAddress(text string) bool { return hasScheme(text) || impliedScheme(text) != "" }

func hasScheme(text string) bool {
	scheme, _, ok := strings.Cut(text, "://")
	return ok && len(scheme) > 1 && strings.Trim(strings.ToLower(scheme), "abcdefghijklmnopqrstuvwxyz0123456789+") == ""
}

// fixScheme returns the URL that was meant by text with a mistyped "://", such as
// "http:/a.test". It returns "" for any other text.
func fixScheme(text string) string {
	parts := regexp.MustCompile(`(?i)^(https?)(?:[:;][:;/\\]*|[/\\]{2,}:?)([^:;/\\].*)$`).FindStringSubmatch(text)
	if parts == nil {
		return ""
	}
	return parts[1] + "://" + parts[2]
}

// impliedScheme returns the scheme for text that starts with a host, and "" for
// all else: a whole URL, a file's name, an e-mail address, a word.
func impliedScheme(text string) string {
	host := strings.TrimPrefix(text, "//")
	end := strings.IndexAny(host, "/?#")
	if end >= 0 {
		host = host[:end]
	}
	if strings.HasSuffix(host, ":") || strings.ContainsAny(host, "@\\,;|=\"' \t") || strings.HasPrefix(host, ".") {
		return ""
	}
	hasPort := false
	if name, port, err := net.SplitHostPort(host); err == nil {
		if _, err := strconv.ParseUint(port, 10, 16); err != nil {
			return ""
		}
		host, hasPort = name, true
	}
	host = strings.ToLower(host)
	last := host[strings.LastIndexByte(host, '.')+1:]
	if _, err := netip.ParseAddr(strings.Trim(host, "[]")); err == nil || last == "localhost" {
		return "http"
	}
	switch {
	case strings.Trim(last, "0123456789") == "": // a number or a time of day
		return ""
	case hasPort:
		return "https"
	case last == host:
		return ""
	case end < 0 && slices.Contains([]string{"md", "zip", "sh", "py", "mov", "data", "bz"}, last):
		return "" // These are top-level domains, but far more often extensions.
	case isTopLevelDomain(last):
		return "https"
	}
	return ""
}

func isTopLevelDomain(label string) bool {
	if ascii, err := weburl.Parse("http://a." + label); err == nil {
		if _, icann := publicsuffix.PublicSuffix(ascii.Hostname()); icann {
			return true
		}
	}
	return slices.Contains([]string{"test", "example", "local", "internal", "lan"}, label)
}

package weburl

import (
	"net/netip"
	"strconv"
	"strings"
)

// Join is the cheap half of [URL.Resolve], for a ref without a fragment. If
// head+tail is the String of some URL, then that URL is what ref resolves to,
// so a cache of URLs can be searched without parsing or allocating.
func (u URL) Join(ref string) (head, tail string) {
	switch {
	case ref == "":
		return u.s[:u.route], ""
	case u.IsZero() || schemeOf(ref) != "":
		return "", ref
	case strings.HasPrefix(ref, "//"):
		return u.s[:len(u.Scheme())+1], ref
	case ref[0] == '/':
		return u.Origin(), ref
	case ref[0] == '?':
		return u.s[:u.query], ref
	}
	return u.climb(ref)
}

// resolvePlain resolves the ordinary references, those that need no escaping
// or normalising beyond leading dot segments and apostrophes in the query. It
// reports false for any other, which the full parser then takes.
func (u URL) resolvePlain(ref string) (URL, bool) {
	head, tail := u.Join(before(ref, '#'))
	if len(head)+len(tail) > MaxLength {
		return URL{}, false
	}
	s := head + tail
	if path, query, _ := strings.Cut(s, "?"); strings.Contains(query, "'") { // which encodeURIComponent leaves
		s = path + "?" + strings.ReplaceAll(query, "'", "%27")
	}
	scheme := before(s, ':')
	if scheme != "http" && scheme != "https" || len(s) > MaxLength {
		return URL{}, false
	}
	requestURI, ok := cutPlainHost(scheme, s[len(scheme):])
	if !ok || !isPlainTail(requestURI) {
		return URL{}, false
	}
	return Trusted(s), true
}

// climb applies the leading "./" and "../" of ref to u's folder.
func (u URL) climb(ref string) (folder, rest string) {
	folder = u.Folder()
	for {
		switch {
		case strings.HasPrefix(ref, "./"):
			ref = ref[2:]
		case strings.HasPrefix(ref, "../"):
			ref = ref[3:]
			if len(folder) > int(u.path)+1 {
				folder = folder[:strings.LastIndexByte(folder[:len(folder)-1], '/')+1]
			}
		default:
			return folder, ref
		}
	}
}

// cutPlainHost returns the path and query of s, if s is "://host/..." with the
// host and port already in normal form.
func cutPlainHost(scheme, s string) (tail string, ok bool) {
	s, ok = strings.CutPrefix(s, "://")
	slash := strings.IndexByte(s, '/')
	if !ok || slash < 0 {
		return "", false
	}
	name, port, hasPort := strings.Cut(s[:slash], ":")
	return s[slash:], isPlainName(name) && (!hasPort || isPlainPort(scheme, port))
}

func isPlainPort(scheme, port string) bool {
	_, err := strconv.ParseUint(port, 10, 16)
	isDefault := scheme == "http" && port == "80" || scheme == "https" && port == "443"
	return err == nil && port[0] != '0' && !isDefault
}

func isPlainName(name string) bool {
	for _, c := range []byte(name) {
		if (c < 'a' || c > 'z') && !isDigit(c) && c != '.' && c != '-' && c != '_' {
			return false
		}
	}
	last := name[strings.LastIndexByte(name, '.')+1:]
	if last == "" || last[0] == '-' || isDigit(last[0]) { // may be an IPv4 address in any notation
		_, err := netip.ParseAddr(name)
		return err == nil
	}
	return !strings.Contains(name, "xn--")
}

// isPlainTail reports whether a path and query, its apostrophes aside, are already in normal form.
func isPlainTail(s string) bool {
	inQuery, segment := false, 0
	for i := range len(s) {
		switch c := s[i]; c {
		case '/', '?':
			if !inQuery && isDotSegment(s[segment:i]) {
				return false
			}
			inQuery, segment = inQuery || c == '?', i+1
		case '"', '<', '>':
			return false
		case '\\', '^', '`', '{', '}':
			if !inQuery {
				return false
			}
		default:
			if c <= ' ' || c > '~' {
				return false
			}
		}
	}
	return inQuery || !isDotSegment(s[segment:])
}

func isDotSegment(s string) bool {
	if s == "" || len(s) > len("%2e%2e") || s[0] != '.' && s[0] != '%' {
		return false
	}
	s = Unescape(s)
	return s == "." || s == ".."
}

package weburl

import (
	"errors"
	"net/url"
	"strings"

	whatwgerrors "github.com/nlnwa/whatwg-url/errors"
	whatwg "github.com/nlnwa/whatwg-url/url"
	"golang.org/x/text/encoding"
	"golang.org/x/text/unicode/norm"
)

// Parse normalises an absolute URL, dropping its fragment and user
// information. Its error is an [*Error].
func Parse(s string) (URL, error) { return URL{}.Resolve(s) }

// ParseWithUser is [Parse] that also returns the decoded user name and
// password, or nil if s has neither.
func ParseWithUser(s string) (URL, *url.Userinfo, error) { return URL{}.resolve(s) }

// Resolve returns the URL that ref leads to from a UTF-8 page at u. Its error
// is an [*Error], which wraps [ErrScheme] for mailto:, data: and the like.
func (u URL) Resolve(ref string) (URL, error) {
	target, _, err := u.resolve(ref)
	return target, err
}

// ResolveIn is [URL.Resolve] for a page in a legacy encoding, in which browsers
// send the query, though not the path. The ref itself is UTF-8. A nil enc
// stands for UTF-8, and is also right for pages in UTF-16.
func (u URL) ResolveIn(ref string, enc encoding.Encoding) (URL, error) {
	return u.Resolve(EncodeQuery(ref, enc))
}

// Clean removes from a reference what browsers ignore: spaces and control
// characters round it, and tabs and line breaks within.
func Clean(ref string) string {
	ref = strings.TrimFunc(ref, func(r rune) bool { return r <= ' ' })
	// Three searches are quicker than one ContainsAny.
	if !strings.Contains(ref, "\t") && !strings.Contains(ref, "\n") && !strings.Contains(ref, "\r") {
		return ref
	}
	return strings.NewReplacer("\t", "", "\n", "", "\r", "").Replace(ref)
}

// maxHostname is the length of the longest name in DNS, with its final dot.
const maxHostname = 254

func (u URL) resolve(ref string) (_ URL, user *url.Userinfo, err error) {
	target, ok := u.resolvePlain(ref)
	if !ok {
		target, user, err = u.resolveAny(ref)
	}
	if len(target.s) > maxHostname && len(target.Hostname()) > maxHostname {
		return URL{}, nil, refuse(ref, errors.New("its host name is longer than DNS allows"))
	}
	return target, user, err
}

// resolveAny is the full parser.
func (u URL) resolveAny(input string) (URL, *url.Userinfo, error) {
	ref := Clean(input)
	switch scheme := strings.ToLower(schemeOf(ref)); {
	case scheme == "" && u.IsZero():
		return URL{}, nil, refuse(input, ErrRelative)
	case scheme != "" && scheme != "http" && scheme != "https":
		return URL{}, nil, refuse(input, ErrScheme)
	}
	// The '#' stays, so that spaces before it do not become trailing ones.
	if i := strings.IndexByte(ref, '#'); i >= 0 {
		ref = ref[:i+1]
	}
	if len(ref) > MaxLength+1 {
		return URL{}, nil, refuse(input, ErrTooLong)
	}
	parsed, err := u.parseStandard(ref)
	if err != nil {
		// The library's own message quotes the input, password and all.
		return URL{}, nil, refuse(input, errors.New(string(whatwgerrors.Type(err))))
	}
	user := userOf(parsed)
	parsed.SetUsername("")
	parsed.SetPassword("")
	s := parsed.Href(true)
	if len(s) > MaxLength {
		return URL{}, nil, refuse(input, ErrTooLong)
	}
	return Trusted(s), user, nil
}

func (u URL) parseStandard(ref string) (*whatwg.Url, error) {
	parser := whatwg.NewParser(whatwg.WithPreParseHostFunc(func(_ *whatwg.Url, host string) string {
		if endsInSignedNumber(host) {
			return host + " " // which no host may hold
		}
		return host
	}))
	if u.IsZero() {
		return parser.Parse(ref)
	}
	return parser.ParseRef(u.s, ref)
}

// endsInSignedNumber finds hosts such as "-1", which cannot exist and which the
// library would take for the address 255.255.255.255.
func endsInSignedNumber(host string) bool {
	host = strings.ReplaceAll(norm.NFKC.String(Unescape(host)), "。", ".") // as the library will read it
	host = strings.TrimSuffix(host, ".")
	last := host[strings.LastIndexByte(host, '.')+1:]
	return len(last) > 1 && (last[0] == '-' || last[0] == '+') && isDigit(last[1])
}

func userOf(parsed *whatwg.Url) *url.Userinfo {
	name, password := Unescape(parsed.Username()), Unescape(parsed.Password())
	switch {
	case password != "":
		return url.UserPassword(name, password)
	case name != "":
		return url.User(name)
	}
	return nil
}

// schemeOf returns the scheme that ref starts with, as written, or "".
func schemeOf(ref string) string {
	for i := range len(ref) {
		switch c := ref[i]; {
		case c == ':':
			return ref[:i]
		case 'a' <= c|0x20 && c|0x20 <= 'z':
		case i > 0 && (isDigit(c) || c == '+' || c == '-' || c == '.'):
		default:
			return ""
		}
	}
	return ""
}

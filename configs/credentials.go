package configs

import (
	"errors"
	"fmt"
	"net/url"
	"strings"

	"golang.org/x/net/http/httpguts"
)

// Header is a request header for one origin. It is written "Name: value" or
// "https://host Name: value".
type Header struct {
	// Origin is scheme://host[:port] as the user wrote it, or empty for the
	// seeds' origin.
	Origin string
	Name   string
	Value  Secret
}

// IsCredential reports whether the header may grant access. Any header that is
// not known to be harmless may. In a job whose seeds have several origins, a
// credential must name its own.
func (h Header) IsCredential() bool {
	name := strings.ToLower(h.Name)
	switch name {
	case "accept", "accept-charset", "accept-encoding", "accept-language", "cache-control", "content-type", "dnt",
		"from", "origin", "pragma", "referer", "upgrade-insecure-requests", "user-agent", "x-requested-with":
		return false
	}
	return !strings.HasPrefix(name, "sec-fetch-") && !strings.HasPrefix(name, "sec-ch-")
}

// MarshalText writes the header with its value as a [Secret] is written.
func (h Header) MarshalText() ([]byte, error) {
	return []byte(strings.TrimSpace(h.Origin + " " + h.Name + ": " + h.Value.String())), nil
}

// UnmarshalText implements [encoding.TextUnmarshaler]. Its errors quote no
// part of the text, which may be a misplaced secret.
func (h *Header) UnmarshalText(text []byte) error {
	origin, rest, err := cutOrigin(string(text))
	if err != nil {
		return err
	}
	name, value, ok := strings.Cut(rest, ":")
	*h = Header{Origin: origin, Name: strings.TrimSpace(name)}
	if !ok || !httpguts.ValidHeaderFieldName(h.Name) || strings.HasPrefix(value, "//") {
		return errors.New(`a header is written "Name: value" or "https://host Name: value"`)
	}
	return h.Value.UnmarshalText([]byte(strings.Trim(value, " \t")))
}

func (h Header) check() error {
	if !httpguts.ValidHeaderFieldName(h.Name) {
		return errors.New("the header's name has a character that HTTP does not allow")
	}
	return h.Value.check()
}

// Login is a name and password for basic authentication at one origin. It is
// written "name:password" or "https://host name:password".
type Login struct {
	// Origin is scheme://host[:port] as the user wrote it, or empty for the
	// seeds' origin.
	Origin string
	// pair is name:password. The name is secret too: many services take a
	// token in its place.
	pair Secret
}

// NewLogin returns a login whose name and password are taken as they are.
func NewLogin(origin, name, password string) Login {
	return Login{Origin: origin, pair: NewSecret(name + ":" + password)}
}

// Reveal returns the name and the password.
func (l Login) Reveal() (name, password string) {
	name, password, _ = strings.Cut(l.pair.Reveal(), ":")
	return name, password
}

// MarshalText writes the login as a [Secret] is written.
func (l Login) MarshalText() ([]byte, error) {
	return []byte(strings.TrimSpace(l.Origin + " " + l.pair.String())), nil
}

// UnmarshalText implements [encoding.TextUnmarshaler].
func (l *Login) UnmarshalText(text []byte) error {
	origin, rest, err := cutOrigin(string(text))
	if err != nil {
		return err
	}
	*l = Login{Origin: origin}
	if err := l.pair.UnmarshalText([]byte(rest)); err != nil {
		return err
	}
	// A variable for the name does not make a literal password safe to show.
	if _, password, _ := strings.Cut(rest, ":"); password != "" && !strings.Contains(password, "${") {
		l.pair.shown = withheld
	}
	return nil
}

func (l Login) check() error {
	if err := l.pair.check(); err != nil {
		return err
	}
	if !strings.Contains(l.pair.Reveal(), ":") {
		return errors.New(`a login is written "name:password" or "https://host name:password"`)
	}
	return nil
}

// cutOrigin takes a leading "scheme://host " off text, if there is one.
func cutOrigin(text string) (origin, rest string, err error) {
	text = strings.TrimLeft(text, " ")
	first, rest, _ := strings.Cut(text, " ")
	scheme, after, _ := strings.Cut(strings.ToLower(first), ":")
	if !strings.HasPrefix(after, "//") || scheme != "http" && scheme != "https" {
		return "", text, nil
	}
	u, err := url.Parse(first)
	if err != nil || u.Host == "" || u.User != nil || u.RawQuery != "" || strings.Trim(u.Path, "/") != "" {
		return "", "", errors.New("an origin is a scheme, a host and perhaps a port, such as https://api.example.com")
	}
	return u.Scheme + "://" + u.Host, strings.TrimLeft(rest, " "), nil
}

// cutLogin takes "name:password@" out of a seed URL. In it, ${VAR} reads the
// environment.
func cutLogin(seed string) (clean string, login *Login, err error) {
	scheme, rest, ok := strings.Cut(seed, "://")
	authority := rest[:strings.IndexAny(rest+"/", `/\?#`)]
	at := strings.LastIndex(authority, "@")
	if !ok || at < 0 {
		return seed, nil, nil
	}
	pair := authority[:at]
	if plain, err := url.PathUnescape(pair); err == nil {
		pair = plain
	}
	if !strings.Contains(pair, ":") {
		pair += ":"
	}
	clean, login = scheme+"://"+rest[at+1:], new(Login)
	if err := login.UnmarshalText([]byte(scheme + "://" + authority[at+1:] + " " + pair)); err != nil {
		return clean, nil, fmt.Errorf("the login in the URL: %w", err)
	}
	return clean, login, nil
}

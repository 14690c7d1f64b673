// Package netrc reads the logins in a .netrc file.
package netrc

import (
	"encoding/base64"
	"errors"
	"strings"
)

// Logins holds Authorization header values by host name. The zero value holds none.
type Logins struct {
	machines map[string]string
	fallback string
}

// Authorization returns the header value for a host, or "". The default entry counts only with useDefault.
func (l Logins) Authorization(host string, useDefault bool) string {
	if value, ok := l.machines[host]; ok || !useDefault {
		return value
	}
	return l.fallback
}

// Parse reads a .netrc file's text. The first entry for a machine wins. An error never quotes the text.
func Parse(text string) (Logins, error) {
	type entry struct{ machine, login, password string }
	var entries []entry
	s := scanner{strings.ReplaceAll(text, "\r\n", "\n")}
	for keyword := s.keyword(); keyword != ""; keyword = s.keyword() {
		switch keyword {
		case "default":
			entries = append(entries, entry{})
			continue
		case "macdef":
			_, s.rest, _ = strings.Cut(s.rest, "\n\n")
			continue
		}
		value, err := s.value()
		switch {
		case err != nil:
			return Logins{}, err
		case keyword == "machine" && value != "":
			entries = append(entries, entry{machine: strings.ToLower(value)})
		case keyword == "machine" || len(entries) == 0:
			return Logins{}, errors.New(`an entry must start with "machine NAME" or "default"`)
		case keyword == "login" || keyword == "user":
			entries[len(entries)-1].login = value
		case keyword == "password":
			entries[len(entries)-1].password = value
		}
	}
	l := Logins{machines: map[string]string{}}
	for _, e := range entries {
		if _, seen := l.machines[e.machine]; !seen && e.login+e.password != "" {
			l.machines[e.machine] = "Basic " + base64.StdEncoding.EncodeToString([]byte(e.login+":"+e.password))
		}
	}
	l.fallback = l.machines[""]
	return l, nil
}

const space = " \t\r\n"

type scanner struct{ rest string }

// keyword returns the next word that is outside a comment, or "" at the end.
func (s *scanner) keyword() string {
	s.rest = strings.TrimLeft(s.rest, space)
	for strings.HasPrefix(s.rest, "#") {
		_, s.rest, _ = strings.Cut(s.rest, "\n")
		s.rest = strings.TrimLeft(s.rest, space)
	}
	return strings.ToLower(s.word())
}

func (s *scanner) word() string {
	end := strings.IndexAny(s.rest, space)
	if end < 0 {
		end = len(s.rest)
	}
	word := s.rest[:end]
	s.rest = s.rest[end:]
	return word
}

// value returns a bare word, which may start with '#', or a quoted one with backslash escapes.
func (s *scanner) value() (string, error) {
	s.rest = strings.TrimLeft(s.rest, space)
	if !strings.HasPrefix(s.rest, `"`) {
		return s.word(), nil
	}
	var value []byte
	for i := 1; i < len(s.rest); i++ {
		if s.rest[i] == '"' {
			s.rest = s.rest[i+1:]
			return string(value), nil
		}
		if s.rest[i] == '\\' && i+1 < len(s.rest) {
			i++
		}
		value = append(value, s.rest[i])
	}
	return "", errors.New("a quote is never closed")
}

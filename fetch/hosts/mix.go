package hosts

import (
	"path"
	"strings"
)

// Class is a guess, from a URL alone, at what kind of response it gives. What the responses of one class turn out to
// be is expected of the others in that class.
type Class uint8

// The classes.
const (
	Page Class = iota
	File
)

// ClassOf returns the class of a URL's path.
func ClassOf(urlPath string) Class {
	extension := strings.ToLower(strings.TrimPrefix(path.Ext(urlPath), "."))
	switch extension {
	case "", "html", "htm", "xhtml", "shtml", "php", "asp", "aspx", "jsp", "cfm", "cgi", "do", "json", "xml":
		return Page
	}
	if len(extension) > len("woff2") || strings.Trim(extension, "0123456789") == "" {
		return Page
	}
	return File
}

// Source says how a server came by a response.
type Source uint8

// The sources.
const (
	UnknownSource Source = iota // as for a redirect or an error
	Static                      // read from a file or a cache
	OnDemand                    // made by an application
)

// mix lets each class pass six requests at once only by two for each static response that it has had in a row. So a
// host's pictures can come a hundred at once while its pages stay at six.
type mix struct {
	inFlight    [File + 1]int
	staticInRow [File + 1]int
}

func (m *mix) admits(class Class) bool {
	return m.inFlight[class] < InitialLimit+2*m.staticInRow[class] &&
		m.inFlight[Page]+m.inFlight[File] < InitialLimit+2*(m.staticInRow[Page]+m.staticInRow[File])
}

func (m *mix) answered(class Class, source Source) {
	switch source {
	case Static:
		m.staticInRow[class]++
	case OnDemand:
		m.staticInRow[class] = 0
	case UnknownSource:
	}
}

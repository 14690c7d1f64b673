package frontier

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"
)

// Request is what a request has besides its URL. The zero value is a plain GET.
type Request struct {
	// List is the key of a list's first page, if paging has led from there to this request, and Page counts the
	// steps. They order the items. List must stay the first field: see isLaterPage.
	List string `json:"list,omitempty"`
	Page int    `json:"page,omitempty"`
	// Method is empty for GET.
	Method      string `json:"method,omitempty"`
	ContentType string `json:"content_type,omitempty"`
	Body        []byte `json:"body,omitempty"`
	// Data is carried from the page that made the request, and is no part of its key. A
	// request that several pages make keeps the data of the one recorded as its parent.
	Data []byte `json:"data,omitempty"`
}

// IsZero reports whether r is a plain GET that carries nothing.
func (r *Request) IsZero() bool { return r.Method == "" && r.List == "" && len(r.Data) == 0 }

// Key returns the identity of the request for url. That of a GET is the URL itself.
func (r *Request) Key(url string) string {
	if r.Method == "" {
		return url
	}
	sum := sha256.Sum256(append([]byte(r.ContentType+"\x00"), r.Body...))
	return url + " " + r.Method + " " + hex.EncodeToString(sum[:12])
}

// URLOf returns the URL in the key of a request.
func URLOf(key string) string {
	url, _, _ := strings.Cut(key, " ")
	return url
}

// Key returns the identity of the entry's request.
func (e *Entry) Key() string { return e.Request.Key(e.URL) }

// Key returns the identity of the link's request.
func (l *Link) Key() string { return l.Request.Key(l.URL) }

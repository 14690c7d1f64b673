package configs

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// Request is a seed that is more than a URL. It must be a query, since it may be sent more than once.
type Request struct {
	// URL is where it goes. It may hold a range such as {1..40}.
	URL string `yaml:"url" jsonschema:"required"`
	// Method is GET, POST, PUT, QUERY, REPORT, PROPFIND or SEARCH. Default POST with a body, and GET without.
	Method string `yaml:"method"`
	// JSON is a value to send as JSON.
	JSON JSON `yaml:"json"`
	// Form maps names to values, to send as a form does.
	Form Form `yaml:"form"`
	// Body is text to send as it is.
	Body string `yaml:"body"`
	// ContentType labels the body. By default it follows from json or form, or from how body starts.
	ContentType string `yaml:"content_type"`
}

// JSON is the text of a JSON value. In YAML it is written as that value.
type JSON string

// Form is the fields of a form in order, percent-encoded as they are sent. In YAML it is a mapping from each name to a
// value or a list of values.
type Form string

// Verb returns Method in capitals, or its default.
func (r Request) Verb() string {
	if _, body := r.Payload(); r.Method == "" && len(body) > 0 {
		return http.MethodPost
	}
	return cmp.Or(strings.ToUpper(r.Method), http.MethodGet)
}

// Payload returns the body to send, and its Content-Type. Both are empty if there is none.
func (r Request) Payload() (contentType string, body []byte) {
	text := cmp.Or(string(r.JSON), string(r.Form), r.Body)
	switch {
	case text == "":
		return "", nil
	case r.Form == "" && json.Valid([]byte(text)):
		contentType = "application/json"
	case strings.HasPrefix(text, "<"):
		contentType = "application/xml"
	default:
		contentType = "application/x-www-form-urlencoded"
	}
	return cmp.Or(r.ContentType, contentType), []byte(text)
}

func (p *Profile) checkRequests() error {
	for i, r := range p.Requests {
		key := fmt.Sprintf("requests[%d]", i)
		_, body := r.Payload()
		readable, _ := url.QueryUnescape(string(r.Form)) // decoding wrote it
		bodies := slices.DeleteFunc([]string{string(r.JSON), readable, r.Body}, func(s string) bool { return s == "" })
		err := p.refuse([]refusal{
			{!isWebAddress(r.URL), key + ".url", "must start with http:// or https://, and hold no login"},
			{!slices.Contains([]string{"GET", "POST", "PUT", "QUERY", "REPORT", "PROPFIND", "SEARCH"}, r.Verb()),
				key + ".method", "must be GET, POST, PUT, QUERY, REPORT, PROPFIND or SEARCH: a request may be repeated"},
			{len(bodies) > 1, key, "has only one of json, form and body"},
			{r.Verb() == http.MethodGet && len(body) > 0, key + ".method", "a GET has no body; put the values in the URL"},
			{r.ContentType != "" && len(body) == 0, key + ".content_type", "has no effect without a body"},
			{strings.ContainsAny(r.ContentType, "\r\n"), key + ".content_type", "holds a line break"},
			{r.JSON != "" && !json.Valid([]byte(r.JSON)), key + ".json", "is not JSON"},
			{strings.Contains(r.URL+strings.Join(bodies, ""), "${"), key,
				"${VAR} is not read here, since requests are stored; send a secret in http.headers or login"},
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func isWebAddress(address string) bool {
	clean, login, err := cutLogin(address)
	scheme, _, _ := strings.Cut(strings.ToLower(clean), "://")
	return err == nil && login == nil && (scheme == "http" || scheme == "https") && scheme != strings.ToLower(clean)
}

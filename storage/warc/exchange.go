package warc

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/klauspost/compress/gzip"
)

// Exchange is one request and its response. Each hop of a redirect is one.
type Exchange struct {
	URL    string // absolute, as requested
	Date   time.Time
	Method string // GET when empty
	Proto  string // as in http.Response, such as "HTTP/2.0"
	Status int

	RequestHeader, ResponseHeader http.Header
	// Withheld names headers to leave out of both records, beside
	// Authorization, Proxy-Authorization, Cookie and Set-Cookie.
	Withheld []string

	// Body is the response's body without content or transfer coding, or nil
	// for none. Encode reads it from its start, more than once.
	Body   io.ReadSeeker
	Size   int64
	SHA256 string // of Body, in hex; computed when empty
	// Truncated says that Body is only the start of what the server sent.
	Truncated bool

	// Earlier is the capture that a 304 response confirms.
	Earlier Capture
}

// Capture identifies a response record that is already in the archive.
type Capture struct {
	Date   time.Time // its WARC-Date; zero if that is not known
	SHA256 string    // of its payload, in hex
}

// Encoder makes records. It reuses its compressors, which take a
// megabyte each. The zero value is ready, and safe for concurrent use.
type Encoder struct {
	compressors sync.Pool
}

// Encode writes an exchange's response and request records to w, in constant
// memory. A 304 response that confirms an earlier capture becomes a revisit record.
// After an error, what was written must be thrown away.
func (e *Encoder) Encode(w io.Writer, x Exchange) error {
	zw, ok := e.compressors.Get().(*gzip.Writer)
	if !ok {
		zw = gzip.NewWriter(nil)
	}
	defer e.compressors.Put(zw)
	if err := encode(w, zw, x); err != nil {
		return fmt.Errorf("write WARC record: %w", err)
	}
	return nil
}

func encode(w io.Writer, zw *gzip.Writer, x Exchange) error {
	scheme, host, target := splitURL(x.URL)
	uri := field{"WARC-Target-URI", scheme + "://" + host + strings.ReplaceAll(target, " ", "%20")}
	protocol := field{"WARC-Protocol", strings.Replace(strings.ToLower(x.Proto), "http/2.0", "h2", 1)}
	sent, received := x.replayHeaders()
	sent.Set("Host", cmp.Or(sent.Get("Host"), host))

	response := record{
		kind: "response", id: newID(), date: x.Date, contentType: "application/http;msgtype=response",
		fields: []field{uri, protocol},
		head:   message(x.statusLine(), received), body: x.Body, bodySize: x.Size,
	}
	if x.Status == http.StatusNotModified && x.Earlier.SHA256 != "" {
		response.makeRevisit(uri.value, x.Earlier)
	} else if err := response.describePayload(x.SHA256, x.Truncated); err != nil {
		return err
	}
	request := record{
		kind: "request", id: newID(), date: x.Date, contentType: "application/http;msgtype=request",
		fields: []field{uri, protocol, {"WARC-Concurrent-To", response.id}},
		head:   message(cmp.Or(x.Method, http.MethodGet)+" "+target+" HTTP/1.1", sent),
	}

	if err := response.write(w, zw); err != nil {
		return err
	}
	return request.write(w, zw)
}

// makeRevisit turns a response record into a pointer to an earlier one. Its block is empty,
// because replay tools such as pywb send any HTTP header that it has, and so would answer 304.
func (r *record) makeRevisit(uri string, earlier Capture) {
	r.kind, r.contentType = "revisit", ""
	r.head, r.body, r.bodySize = nil, nil, 0
	r.fields = append(r.fields,
		field{"WARC-Profile", "http://netpreserve.org/warc/1.1/revisit/server-not-modified"},
		field{"WARC-Payload-Digest", digest(earlier.SHA256)},
		field{"WARC-Refers-To-Target-URI", uri})
	if !earlier.Date.IsZero() {
		r.fields = append(r.fields, field{"WARC-Refers-To-Date", formatDate(earlier.Date)})
	}
}

// describePayload adds the fields that describe a response's body. It computes the digest if sha256Hex is empty.
func (r *record) describePayload(sha256Hex string, truncated bool) error {
	if sha256Hex == "" {
		payload := sha256.New()
		if err := r.copyBody(payload); err != nil {
			return err
		}
		sha256Hex = hex.EncodeToString(payload.Sum(nil))
	}
	r.fields = append(r.fields, field{"WARC-Payload-Digest", digest(sha256Hex)})
	if truncated {
		r.fields = append(r.fields, field{"WARC-Truncated", "length"})
	}
	return nil
}

// splitURL drops credentials and the fragment. It does not use net/url, which
// refuses or respells targets that went on the wire, such as /sale-50%.html.
func splitURL(url string) (scheme, host, target string) {
	url, _, _ = strings.Cut(url, "#")
	scheme, host, _ = strings.Cut(url, "://")
	if i := strings.IndexAny(host, "/?"); i >= 0 {
		host, target = host[:i], host[i:]
	}
	return scheme, host[strings.LastIndexByte(host, '@')+1:], "/" + strings.TrimPrefix(target, "/")
}

// statusLine speaks HTTP/1, the only syntax that WARC readers parse.
func (x Exchange) statusLine() string {
	proto, status := "HTTP/1.1", x.Status
	if x.Proto == "HTTP/1.0" {
		proto = x.Proto
	}
	if x.joined() {
		status = http.StatusOK
	}
	return fmt.Sprintf("%s %d %s", proto, status, http.StatusText(status))
}

// joined reports whether Body is a whole file that was put together from ranges.
func (x Exchange) joined() bool {
	_, total, _ := strings.Cut(x.ResponseHeader.Get("Content-Range"), "/")
	succeeded := x.Status == http.StatusPartialContent || x.Status == http.StatusOK
	return succeeded && total == strconv.FormatInt(x.Size, 10)
}

// replayHeaders returns headers that hold no secret and describe Body as it is
// stored. What the server said instead is kept under a prefixed name.
func (x Exchange) replayHeaders() (sent, received http.Header) {
	sent, received = x.public(x.RequestHeader), x.public(x.ResponseHeader)
	if x.Status == http.StatusNotModified || x.Method == http.MethodHead {
		return sent, received // These describe a body that was not sent.
	}
	stale := []string{"Transfer-Encoding", "Trailer"}
	if x.joined() {
		sent.Del("Range")
		sent.Del("If-Range")
		stale = append(stale, "Content-Range", "Content-Md5", "Content-Digest")
	}
	if received.Get("Content-Encoding") != "" {
		stale = append(stale, "Content-Encoding", "Content-Md5", "Content-Digest", "Repr-Digest", "Digest")
	}
	size := strconv.FormatInt(x.Size, 10)
	if received.Get("Content-Length") != size {
		stale = append(stale, "Content-Length")
	}
	for _, name := range stale {
		if values, ok := received[name]; ok {
			received["X-Archive-Orig-"+name] = values
			delete(received, name)
		}
	}
	received.Set("Content-Length", size)
	return sent, received
}

func (x Exchange) public(h http.Header) http.Header {
	out := make(http.Header, len(h))
	for name, values := range h {
		name = http.CanonicalHeaderKey(name)
		out[name] = append(out[name], values...)
	}
	secret := []string{"Authorization", "Proxy-Authorization", "Cookie", "Set-Cookie", "Set-Cookie2"}
	for _, name := range append(secret, x.Withheld...) {
		out.Del(name)
	}
	return out
}

func message(firstLine string, h http.Header) []byte {
	head := bytes.NewBufferString(firstLine + "\r\n")
	_ = h.Write(head) // A buffer takes every write. Line breaks in values become spaces.
	head.WriteString("\r\n")
	return head.Bytes()
}

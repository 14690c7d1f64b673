// Package fetch turns one URL into one body.
//
// A [Client] makes a single hop: redirects are returned, never followed, and nothing is retried. It keeps cookies,
// undoes content encodings, refuses private addresses, streams large bodies to disk and continues them after a cut.
// Scheduling, robots.txt and the pace of each host belong to the caller.
package fetch

import (
	"cmp"
	"context"
	"io"
	"net"
	"net/http"
	"net/netip"
	"time"

	"example.com/crawl/fetch/weburl"
)

// Resolver looks up a host's addresses. A [*net.Resolver] is one.
type Resolver interface {
	LookupNetIP(ctx context.Context, network, host string) ([]netip.Addr, error)
}

// Options configures a [Client]. The zero value is ready to use.
type Options struct {
	// UserAgent is sent with every request. Default "crawl".
	UserAgent string
	// Proxy is an http, https, socks5 or socks5h URL for all hosts but those in NO_PROXY. By default HTTP_PROXY,
	// HTTPS_PROXY and ALL_PROXY decide.
	Proxy string
	// CACert is a PEM file of authorities to trust as well as the system's.
	CACert string
	// Insecure accepts any TLS certificate, TLS 1.0 and 1.1, and weak ciphers.
	Insecure bool
	// AllowPrivate lets every request reach private, loopback and link-local addresses.
	AllowPrivate bool
	// StallTimeout ends an attempt when the server has sent nothing for this long. Default 30s.
	StallTimeout time.Duration
	// LimitRate caps the bytes per second of all bodies together. Default none.
	LimitRate int64
	// CookieFile is a Netscape cookies.txt to start from. It is never written.
	CookieFile string
	// Netrc is a .netrc file, which must exist. Its default entry is used only where [Request.Named] is set.
	Netrc string
	// SpoolDir holds large bodies and partial downloads, which a later Client continues. It serves one Client at a
	// time. By default it is a temporary folder that Close removes.
	SpoolDir string
	// MinFreeDisk is the number of bytes that must be free on SpoolDir's disk for requests to go on. Default none.
	// The built-in profiles' 256 MB alone is lowered to a twentieth of a small disk.
	MinFreeDisk int64
	// MaxIdleConns bounds the connections kept for reuse. Default 256.
	MaxIdleConns int
	// Resolver replaces the system's. Its answers are cached and guarded all the same.
	Resolver Resolver
	// Dial replaces the TCP dialer. It is given an IP address and port that the guard has passed.
	Dial func(ctx context.Context, network, address string) (net.Conn, error)
}

// Request describes one attempt at one URL. Its callbacks run on the goroutine that called Fetch.
type Request struct {
	URL weburl.URL
	// Method is in upper case. Default GET, or POST if there is a Body. Only a GET without a body is ever continued
	// or split.
	Method string
	// Body is sent as it is, with ContentType as its Content-Type.
	Body        []byte
	ContentType string
	// Accept is the Accept header, such as [AcceptPage]. Default "*/*".
	Accept string
	// Referrer is the page that led to URL. As in browsers, another origin is told only the page's origin, and an
	// http URL is told nothing about an https page. Default none.
	Referrer weburl.URL
	// Header adds to and replaces the client's headers. The caller has checked that they belong to this origin.
	Header http.Header
	// NoCookies leaves out the jar's cookies. Those that the response sets are still stored.
	NoCookies bool
	// Named says that the user named this host and port, which may then have a private address, though never a
	// link-local one.
	Named bool
	// Partial names the partial download, for a file whose URL differs from one attempt to the next, as a signed one
	// does. It is continued only if the server's validator and size agree with it. Default URL.
	Partial string
	// Timeout bounds the whole attempt. Default none.
	Timeout time.Duration
	// StallTimeout replaces [Options.StallTimeout]. It cannot lengthen the wait for a connection.
	StallTimeout time.Duration
	// Stream, if set, receives a 2xx body as it arrives. Nothing is kept: [Response.Body] is empty, and a later attempt
	// starts afresh. A failure to write is a [*LocalError].
	Stream io.Writer
	// MaxBytes bounds the decoded body. Default none.
	MaxBytes int64
	// Enough, if positive, cuts the body off after that many bytes, which must be under 1 MiB, without an error.
	Enough int
	// ETag and LastModified, as an earlier answer's headers gave them, make the request conditional.
	ETag, LastModified string
	// Started, if set, is called as Fetch begins, which tells a caller further up that any wait for the host is over.
	Started func()
	// Want, if set, sees a 2xx answer before its body is read. It can decline the body, or replace MaxBytes with a
	// limit above zero.
	Want func(*Response) (maxBytes int64, read bool)
	// Extra, if set, lends one more connection to the host without waiting, so that a large file can be split.
	// Each release is called once, on any goroutine, before Fetch returns.
	Extra func() (release func(), ok bool)
	// Progress, if set, is told a few times a second how much of a body that streams to disk has arrived. The total
	// is -1 when unknown.
	Progress func(done, total int64)
	// Resumable, if set, is told before a 2xx body is read whether the transfer can be continued. If it can, cancelling
	// the context ends Fetch at once and keeps what has arrived for the next attempt. If not, that is lost.
	Resumable func(bool)
}

func (r *Request) method() string {
	if len(r.Body) > 0 {
		return cmp.Or(r.Method, http.MethodPost)
	}
	return cmp.Or(r.Method, http.MethodGet)
}

// isPlainGet reports whether the request can be sent again for a part of its response.
func (r *Request) isPlainGet() bool { return len(r.Body) == 0 && r.method() == http.MethodGet }

// partial returns the name of the request's partial download.
func (r *Request) partial() string {
	if !r.isPlainGet() {
		return r.method() + " " + r.URL.String()
	}
	return cmp.Or(r.Partial, r.URL.String())
}

// Response is a server's answer, of any status. A download that was continued or split reads as one 200 answer.
type Response struct {
	Status int
	// Proto is "HTTP/1.1", for example.
	Proto string
	// Header describes Body: where an encoding was undone, Content-Encoding and Content-Length are gone.
	Header http.Header
	// RequestHeader is the header as sent, less what may be secret: credentials, cookies and [Request.Header].
	// It is shared, and must not be changed.
	RequestHeader http.Header
	// Location is where a 3xx answer points. It is the zero URL when there is no such place, and LocationErr then
	// says what is wrong with the one given, if any was.
	Location    weburl.URL
	LocationErr error
	// MediaType is in lower case, without parameters. It is sniffed when a 2xx answer names none.
	MediaType string
	// Charset is the label from Content-Type, in lower case. It is often empty: a page may name its own.
	Charset string
	// Filename is the last path part of the name in Content-Disposition, or empty.
	Filename string
	// Modified is Last-Modified, or zero.
	Modified time.Time
	// Latency is the time from having a connection to having the answer's header.
	Latency time.Duration
	// Streams is how many requests the server takes at once on its HTTP/2 connection. It is 0 over HTTP/1.
	Streams int
	// Static says that the headers show a file, or a page that was read from a file or a cache, not made on demand.
	Static bool
	// Truncated says that Body holds only the start of a response that is not 2xx.
	Truncated bool
	// Length is the size that the server announced for Body, or -1.
	Length int64
	// Declined says that [Request.Want] declined the body, which is then empty.
	Declined bool
	// Body is never nil once Fetch returns, and the caller must close it. Of an answer that is not 2xx it holds at
	// most the first 64 KiB.
	Body *Body
}

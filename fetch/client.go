package fetch

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"os"
	"sync/atomic"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"golang.org/x/time/rate"

	"example.com/crawl/fetch/internal/coding"
	"example.com/crawl/fetch/internal/cookies"
	"example.com/crawl/fetch/internal/netrc"
	"example.com/crawl/fetch/internal/spool"
	"example.com/crawl/fetch/weburl"
)

// Client fetches URLs. It is safe for concurrent use.
type Client struct {
	stall    time.Duration
	header   http.Header // sent as it is, without a copy, by most requests
	network  *network
	jar      *cookies.Jar
	logins   netrc.Logins
	limiter  *rate.Limiter // nil without a limit
	spool    *spool.Dir
	tempDir  string // the spool folder, if it is the client's own
	buffers  buffers
	decoders coding.Pool
	received atomic.Int64
}

// NewClient reads the files that opts names and returns a client, which the caller closes.
func NewClient(opts Options) (*Client, error) {
	opts.StallTimeout = cmp.Or(max(opts.StallTimeout, 0), 30*time.Second)
	c := &Client{
		stall: opts.StallTimeout,
		jar:   cookies.New(),
		header: http.Header{
			"User-Agent":      {cmp.Or(opts.UserAgent, "crawl")},
			"Accept":          {"*/*"},
			"Accept-Encoding": {coding.Accept},
		},
	}
	if err := checkHeader(c.header); err != nil {
		return nil, fmt.Errorf("http.user_agent: %w", err)
	}
	if opts.LimitRate > 0 {
		c.limiter = rate.NewLimiter(rate.Limit(opts.LimitRate), int(min(opts.LimitRate/20+1, chunkSize)))
	}
	if err := loadText("http.cookies", opts.CookieFile, c.jar.Load); err != nil {
		return nil, err
	}
	err := loadText("netrc", opts.Netrc, func(text string) (err error) {
		c.logins, err = netrc.Parse(text)
		return err
	})
	if err != nil {
		return nil, err
	}
	c.network, err = newNetwork(opts)
	if err != nil {
		return nil, err
	}
	if opts.SpoolDir == "" {
		c.tempDir, err = os.MkdirTemp("", "crawl-spool-")
	}
	if err == nil {
		c.spool, err = spool.Open(cmp.Or(opts.SpoolDir, c.tempDir), opts.MinFreeDisk)
	}
	if err != nil {
		c.Close()
		return nil, localError(err)
	}
	return c, nil
}

// loadText hands parse the text of the file that a setting names, if it names one.
func loadText(setting, path string, parse func(text string) error) error {
	if path == "" {
		return nil
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return fmt.Errorf("%s: %w", setting, err)
	}
	data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err == nil {
		err = parse(string(data))
	}
	if err != nil {
		return fmt.Errorf("%s: %s: %w", setting, path, err)
	}
	return nil
}

// Close ends every connection, and with them any Fetch in progress. Partial downloads stay in [Options.SpoolDir].
func (c *Client) Close() error {
	c.network.close()
	if c.tempDir != "" {
		return os.RemoveAll(c.tempDir)
	}
	return nil
}

// BytesReceived returns the bytes of all bodies read so far, as they came over the wire.
func (c *Client) BytesReceived() int64 { return c.received.Load() }

// Forget removes the partial download of a request that will not be tried again.
func (c *Client) Forget(req Request) error { return c.spool.Forget(req.partial()) }

// Probe opens and closes one connection to the URL's host, or to its proxy, behind the same guard as Fetch and with
// the same errors.
func (c *Client) Probe(ctx context.Context, u weburl.URL, named bool) error {
	err := c.network.probe(ctx, u, named)
	if err != nil && ctx.Err() != nil {
		return interrupted(ctx)
	}
	return err
}

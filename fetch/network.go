package fetch

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"

	"example.com/crawl/fetch/internal/dial"
	"example.com/crawl/fetch/weburl"
)

const maxHeaderBytes = 256 << 10 // as in browsers

// network holds the connection pools. There is one for each reach, so that a connection opened for a named host never
// serves a request that the guard would have refused.
type network struct {
	dialer       *dial.Dialer
	direct       [dial.LinkLocal + 1]*http.Transport
	proxied      *http.Transport
	proxyFor     proxyFunc // nil when no proxy is set
	allowPrivate bool
	maxIdle      int
	maxOpen      int          // connections, beyond which none stays idle
	busy         atomic.Int64 // exchanges in progress
}

func newNetwork(opts Options) (*network, error) {
	config, err := tlsConfig(opts)
	if err != nil {
		return nil, err
	}
	n := &network{allowPrivate: opts.AllowPrivate, maxIdle: cmp.Or(opts.MaxIdleConns, 256), maxOpen: spareFiles() / 2}
	if n.proxyFor, err = chooseProxy(opts.Proxy); err != nil {
		return nil, err
	}
	if opts.Resolver == nil {
		opts.Resolver = net.DefaultResolver
	}
	if opts.Dial == nil {
		opts.Dial = new(net.Dialer).DialContext
	}
	// Each step gives up a little before the stall timer, because its own error says more.
	patience := opts.StallTimeout / 10 * 9
	n.dialer = dial.New(opts.Resolver.LookupNetIP, opts.Dial, patience)
	transport := func(reach dial.Reach) *http.Transport {
		return &http.Transport{
			DialContext: func(ctx context.Context, _, address string) (net.Conn, error) {
				return n.dial(ctx, address, reach)
			},
			TLSClientConfig:        config.Clone(),
			TLSHandshakeTimeout:    patience,
			ForceAttemptHTTP2:      true,
			HTTP2:                  &http.HTTP2Config{SendPingTimeout: patience / 2, PingTimeout: patience / 2, WriteByteTimeout: patience},
			DisableCompression:     true,
			MaxIdleConns:           n.maxIdle,
			MaxIdleConnsPerHost:    cmp.Or(opts.MaxIdleConnsPerHost, n.maxIdle),
			IdleConnTimeout:        time.Minute,
			MaxResponseHeaderBytes: maxHeaderBytes,
			ReadBufferSize:         16 << 10,
		}
	}
	for reach := range n.direct {
		n.direct[reach] = transport(dial.Reach(reach))
	}
	n.proxied = transport(dial.LinkLocal)
	n.proxied.Proxy = func(r *http.Request) (*url.URL, error) { return n.proxyFor(r.URL) }
	n.proxied.OnProxyConnectResponse = tunnelError
	return n, nil
}

func tlsConfig(opts Options) (*tls.Config, error) {
	config := &tls.Config{
		InsecureSkipVerify: opts.Insecure,
		ClientSessionCache: tls.NewLRUClientSessionCache(256),
		Renegotiation:      tls.RenegotiateOnceAsClient,
	}
	return config, loadText("--ca-cert", opts.CACert, func(text string) (err error) {
		if config.RootCAs, err = x509.SystemCertPool(); err != nil {
			return err
		}
		if !config.RootCAs.AppendCertsFromPEM([]byte(text)) {
			return errors.New("it holds no PEM certificate; convert a binary one with openssl x509 -inform der")
		}
		return nil
	})
}

func (n *network) dial(ctx context.Context, address string, reach dial.Reach) (net.Conn, error) {
	// net/http's bound on idle connections leaves out those of HTTP/2, which a crawl of many hosts would pile up.
	if n.dialer.Open() > min(2*n.maxIdle+int(n.busy.Load()), n.maxOpen) {
		n.closeIdle()
	}
	conn, err := n.dialer.Dial(ctx, address, reach)
	if isOutOfFiles(err) {
		n.closeIdle()
	}
	return conn, err
}

func (n *network) closeIdle() {
	for _, t := range n.direct {
		t.CloseIdleConnections()
	}
	n.proxied.CloseIdleConnections()
}

func (n *network) close() {
	n.closeIdle()
	n.dialer.Close()
}

func (n *network) reach(named bool) dial.Reach {
	switch {
	case n.allowPrivate:
		return dial.LinkLocal
	case named:
		return dial.Private
	}
	return dial.Public
}

// proxy returns the proxy for u, or nil. Its dial is not guarded, so the target is checked here.
func (n *network) proxy(ctx context.Context, u weburl.URL, named bool) (*url.URL, error) {
	if n.proxyFor == nil {
		return nil, nil
	}
	proxy, err := n.proxyFor(u.NetURL())
	if proxy == nil || err != nil {
		return nil, err
	}
	return proxy, n.dialer.Check(ctx, u.Hostname(), n.reach(named))
}

func (n *network) probe(ctx context.Context, u weburl.URL, named bool) error {
	proxy, err := n.proxy(ctx, u, named)
	if err != nil {
		return connectError(err, true, false)
	}
	address, reach := net.JoinHostPort(u.Hostname(), u.Port()), n.reach(named)
	if proxy != nil {
		address, reach = dial.Address(proxy), dial.LinkLocal
	}
	conn, err := n.dial(ctx, address, reach)
	if err == nil {
		return conn.Close()
	}
	if proxy != nil {
		err = &net.OpError{Op: "proxyconnect", Net: "tcp", Err: err}
	}
	return connectError(err, proxy != nil, false)
}

// tunnelError explains a proxy's refusal to open a tunnel.
func tunnelError(_ context.Context, _ *url.URL, _ *http.Request, answer *http.Response) error {
	status := answer.StatusCode
	if status == http.StatusOK {
		return nil
	}
	err := fmt.Errorf("the proxy answered %d %s", status, http.StatusText(status))
	if status == http.StatusProxyAuthRequired {
		err = fmt.Errorf("%w; give its login as --proxy http://USER:PASSWORD@HOST:PORT", err)
	}
	hostDown := status >= http.StatusBadGateway && status <= http.StatusGatewayTimeout
	return &Error{Cause: CauseProxy, Retryable: status >= 500 || status == http.StatusTooManyRequests, Unreachable: hostDown, Err: err}
}

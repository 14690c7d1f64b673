package fetch

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"net/http"
	"net/url"
	"slices"
	"sync/atomic"

	"example.com/crawl/fetch/internal/dial"
	"example.com/crawl/fetch/internal/transport"
	"example.com/crawl/fetch/weburl"
)

// network holds the connection pools. Each reach has its own, so that a connection that was opened for a named host
// never serves a request that the guard would have refused.
type network struct {
	dialer       *dial.Dialer
	direct       [dial.LinkLocal + 1]*transport.Transport
	forwarded    *transport.Transport // for http URLs behind an http or https proxy
	tunneled     *transport.Transport // for all other URLs behind a proxy
	proxyFor     proxyFunc            // nil when no proxy is set
	allowPrivate bool
	maxIdle      int
	maxOpen      int          // with more connections than this, the idle ones are closed
	busy         atomic.Int64 // exchanges in progress
}

// proxyKey is the context key of the proxy that a request goes through.
type proxyKey struct{}

func newNetwork(opts Options) (*network, error) {
	n := &network{allowPrivate: opts.AllowPrivate, maxIdle: cmp.Or(opts.MaxIdleConns, 256), maxOpen: spareFiles() / 2}
	config := transport.Config{
		// Each step of connecting gives up a little before the stall timer, because its own error says more.
		Timeout: opts.StallTimeout / 10 * 9,
		MaxIdle: n.maxIdle,
	}
	var err error
	config.TLS, err = tlsConfig(opts)
	if err != nil {
		return nil, err
	}
	n.proxyFor, err = chooseProxy(opts.Proxy)
	if err != nil {
		return nil, err
	}
	if opts.Resolver == nil {
		opts.Resolver = net.DefaultResolver
	}
	if opts.Dial == nil {
		opts.Dial = new(net.Dialer).DialContext
	}
	n.dialer = dial.New(opts.Resolver.LookupNetIP, opts.Dial, config.Timeout)
	withReach := func(reach dial.Reach) transport.Config {
		guarded := config
		guarded.Dial = func(ctx context.Context, address string) (net.Conn, error) { return n.dial(ctx, address, reach) }
		return guarded
	}
	for reach := range n.direct {
		n.direct[reach] = transport.New(withReach(dial.Reach(reach)))
	}

	// The user chose the proxy, so it may have any address.
	toProxy := withReach(dial.LinkLocal)
	forwarded, tunneled := toProxy, toProxy
	forwarded.Proxy = func(r *http.Request) (*url.URL, error) { return n.proxyFor(r.URL) }
	tunneled.Dial = func(ctx context.Context, address string) (net.Conn, error) {
		return toProxy.Tunnel(ctx, ctx.Value(proxyKey{}).(*url.URL), address)
	}
	n.forwarded, n.tunneled = transport.New(forwarded), transport.New(tunneled)
	return n, nil
}

func tlsConfig(opts Options) (*tls.Config, error) {
	config := &tls.Config{
		InsecureSkipVerify: opts.Insecure,
		ClientSessionCache: tls.NewLRUClientSessionCache(256),
		Renegotiation:      tls.RenegotiateOnceAsClient,
	}
	if opts.Insecure {
		config.MinVersion = tls.VersionTLS10
		for _, suite := range slices.Concat(tls.CipherSuites(), tls.InsecureCipherSuites()) {
			config.CipherSuites = append(config.CipherSuites, suite.ID)
		}
	}
	return config, loadText("http.ca_cert", opts.CACert, func(text string) (err error) {
		config.RootCAs, err = x509.SystemCertPool()
		if err != nil {
			return err
		}
		if !config.RootCAs.AppendCertsFromPEM([]byte(text)) {
			return errors.New("it holds no PEM certificate; convert a binary one with openssl x509 -inform der")
		}
		return nil
	})
}

func (n *network) dial(ctx context.Context, address string, reach dial.Reach) (net.Conn, error) {
	// The bound on idle connections leaves out those of HTTP/2, which a crawl of many hosts would pile up.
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
	n.forwarded.CloseIdleConnections()
	n.tunneled.CloseIdleConnections()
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

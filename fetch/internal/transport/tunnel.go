package transport

import (
	"bufio"
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"

	"golang.org/x/net/proxy"

	"example.com/crawl/fetch/internal/dial"
)

// TunnelError says that a proxy was reached, and did not connect to the target.
type TunnelError struct {
	// Status is an HTTP proxy's response, or 0.
	Status int
	Err    error
}

func (e *TunnelError) Error() string { return e.Err.Error() }
func (e *TunnelError) Unwrap() error { return e.Err }

// Tunnel connects to an address through an http, https or SOCKS5 proxy, which it reaches with c.Dial. net/http's own
// tunnels cannot be used, because they give no way to repair the headers that come through them.
//
// A failure to reach the proxy is a [*net.OpError] with the Op "proxyconnect", as in net/http.
func (c *Config) Tunnel(ctx context.Context, via *url.URL, address string) (net.Conn, error) {
	conn, err := c.Dial(ctx, dial.Address(via))
	if err == nil && via.Scheme == "https" {
		conn, err = c.handshake(ctx, conn, dial.Address(via), nil)
	}
	if err != nil {
		return nil, &net.OpError{Op: "proxyconnect", Net: "tcp", Err: err}
	}
	ctx, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()
	stop := context.AfterFunc(ctx, func() { conn.Close() })
	var status int
	if strings.HasPrefix(via.Scheme, "socks") {
		err = connectSOCKS(conn, via, address)
	} else {
		status, err = connectHTTP(conn, via, address)
	}
	if !stop() {
		err = fmt.Errorf("no reply within %v", c.Timeout)
	}
	if err != nil {
		conn.Close()
		return nil, &TunnelError{Status: status, Err: err}
	}
	return conn, nil
}

// openConn is a dialer that returns a connection which is already open.
type openConn struct{ net.Conn }

func (c openConn) Dial(_, _ string) (net.Conn, error) { return c.Conn, nil }

func connectSOCKS(conn net.Conn, via *url.URL, address string) error {
	dialer, err := proxy.FromURL(via, openConn{conn})
	if err == nil {
		_, err = dialer.Dial("tcp", address)
	}
	return err
}

func connectHTTP(conn net.Conn, via *url.URL, address string) (status int, err error) {
	req := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: address}, Host: address, Header: http.Header{}}
	if via.User != nil {
		password, _ := via.User.Password()
		login := base64.StdEncoding.EncodeToString([]byte(via.User.Username() + ":" + password))
		req.Header.Set("Proxy-Authorization", "Basic "+login)
	}
	if err := req.Write(conn); err != nil {
		return 0, err
	}
	// The buffer takes nothing from the tunnel, since a TLS server waits for the client to begin.
	reader := bufio.NewReader(io.LimitReader(conn, maxHeaderBytes))
	resp, err := http.ReadResponse(reader, req) //nolint:bodyclose // the body is the tunnel
	if err != nil {
		return 0, err
	}
	if resp.StatusCode/100 != 2 {
		return resp.StatusCode, fmt.Errorf("it answered %d %s", resp.StatusCode, http.StatusText(resp.StatusCode))
	}
	return resp.StatusCode, nil
}

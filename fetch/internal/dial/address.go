package dial

import (
	"cmp"
	"net"
	"net/url"
)

// Address returns the host and port of a server's or a proxy's URL.
func Address(u *url.URL) string {
	return net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), DefaultPort(u.Scheme)))
}

// DefaultPort returns a scheme's own port, or "" for a scheme that neither a server nor a proxy may have.
func DefaultPort(scheme string) string {
	switch scheme {
	case "http":
		return "80"
	case "https":
		return "443"
	case "socks5", "socks5h":
		return "1080"
	}
	return ""
}

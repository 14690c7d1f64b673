package fetch

import (
	"cmp"
	"fmt"
	"net/netip"
	"net/url"
	"os"
	"strings"

	"golang.org/x/net/http/httpproxy"

	"example.com/crawl/fetch/internal/dial"
)

// proxyFunc returns the proxy for a target, or nil to connect directly.
type proxyFunc func(target *url.URL) (*url.URL, error)

// chooseProxy returns nil when neither the setting nor the environment names a proxy.
func chooseProxy(setting string) (proxyFunc, error) {
	config := httpproxy.FromEnvironment()
	if setting != "" {
		proxy, err := parseProxy("http.proxy", setting)
		return fixedProxy(proxy, config.NoProxy), err
	}
	all := cmp.Or(os.Getenv("ALL_PROXY"), os.Getenv("all_proxy"))
	config.HTTPProxy, config.HTTPSProxy = cmp.Or(config.HTTPProxy, all), cmp.Or(config.HTTPSProxy, all)
	if config.HTTPProxy+config.HTTPSProxy == "" {
		return nil, nil
	}
	// httpproxy ignores a value that it cannot parse, which would send the requests out directly.
	for _, value := range []string{config.HTTPProxy, config.HTTPSProxy} {
		if _, err := parseProxy("HTTP_PROXY, HTTPS_PROXY or ALL_PROXY", value); value != "" && err != nil {
			return nil, err
		}
	}
	return config.ProxyFunc(), nil
}

// fixedProxy sends everything through one proxy, except to the hosts in noProxy.
func fixedProxy(proxy *url.URL, noProxy string) proxyFunc {
	config := httpproxy.Config{HTTPProxy: "proxy", HTTPSProxy: "proxy", NoProxy: noProxy}
	usual := config.ProxyFunc()
	return func(target *url.URL) (*url.URL, error) {
		// httpproxy never uses a proxy for this machine, whatever NO_PROXY says.
		addr, _ := netip.ParseAddr(target.Hostname())
		if addr.IsLoopback() || target.Hostname() == "localhost" {
			if listsLoopback(noProxy, target, addr) {
				return nil, nil
			}
			return proxy, nil
		}
		if chosen, err := usual(target); chosen == nil {
			return nil, err
		}
		return proxy, nil
	}
}

// listsLoopback reports whether a NO_PROXY value covers a target on this machine. addr is zero for localhost.
func listsLoopback(noProxy string, target *url.URL, addr netip.Addr) bool {
	for entry := range strings.SplitSeq(strings.ToLower(noProxy), ",") {
		entry = strings.TrimSpace(entry)
		prefix, _ := netip.ParsePrefix(entry)
		if entry == "*" || entry == target.Hostname() || entry == dial.Address(target) || prefix.Contains(addr) {
			return true
		}
	}
	return false
}

// parseProxy never quotes the value, which may hold a password.
func parseProxy(setting, value string) (*url.URL, error) {
	if !strings.Contains(value, "://") {
		value = "http://" + value
	}
	u, err := url.Parse(value)
	if err != nil || u.Hostname() == "" || dial.DefaultPort(u.Scheme) == "" {
		return nil, fmt.Errorf("%s: want http://, https:// or socks5:// and then [USER:PASSWORD@]HOST:PORT, "+
			"with special characters percent-encoded", setting)
	}
	return u, nil
}

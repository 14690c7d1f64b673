package fetch

import (
	"cmp"
	"fmt"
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
	if setting != "" {
		proxy, err := parseProxy("--proxy", setting)
		return func(*url.URL) (*url.URL, error) { return proxy, nil }, err
	}
	config := httpproxy.FromEnvironment()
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

// parseProxy never quotes the value, which may hold a password.
func parseProxy(setting, value string) (*url.URL, error) {
	if !strings.Contains(value, "://") {
		value = "http://" + value
	}
	u, err := url.Parse(value)
	if err != nil || u.Hostname() == "" || dial.DefaultPort(u.Scheme) == "" {
		return nil, fmt.Errorf("%s: want http://, https:// or socks5:// and then [USER:PASSWORD@]HOST:PORT, with special characters percent-encoded", setting)
	}
	return u, nil
}

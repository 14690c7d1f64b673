package seeds

import (
	"net/url"

	"example.com/crawl/fetch/weburl"
)

// ParseAddress parses an argument that can only be a URL, perhaps without its scheme. It also returns its login.
func ParseAddress(arg string) (weburl.URL, *url.Userinfo, error) { return parseAddress(trim(arg)) }

package fetch

import (
	"example.com/crawl/fetch/internal/cookies"
	"example.com/crawl/fetch/weburl"
)

// Cookie is a cookie in a client's jar, with all its attributes.
type Cookie = cookies.Cookie

// Cookies returns the cookies that a request for u carries.
func (c *Client) Cookies(u weburl.URL) []Cookie { return c.jar.Cookies(u) }

// SetCookies stores cookies as if a response from u had set them. It ignores those that u may not set, such as
// another site's. A cookie that has expired removes the stored one with the same name, domain and path.
func (c *Client) SetCookies(u weburl.URL, cookies []Cookie) { c.jar.Set(u, cookies) }

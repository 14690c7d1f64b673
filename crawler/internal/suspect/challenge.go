package suspect

import (
	"example.com/crawl/crawler/internal/policy"
	"example.com/crawl/crawler/internal/scope"
	"example.com/crawl/fetch"
	"example.com/crawl/fetch/weburl"
)

// IsChallenge reports whether the answer for a URL only asks its reader to prove that they are no robot.
func IsChallenge(u weburl.URL, response *fetch.Response) bool {
	var body []byte
	if policy.IsHTML(response.MediaType) && response.Body.Size < largestNotice {
		body, _ = response.Body.Bytes() // a body that cannot be read shows nothing
	}
	p := readPage(body, u, text{})
	return p.isChallenge(response.Header, body)
}

// StandsInForFile reports whether a page is a login, a challenge or a notice, where u is the address of a file.
func StandsInForFile(u weburl.URL, response *fetch.Response) bool {
	if !policy.IsHTML(response.MediaType) || response.Body.Size >= largestNotice || !scope.NamesFile(u) {
		return false
	}
	body, _ := response.Body.Bytes() // a body that cannot be read shows nothing
	p := readPage(body, u, text{})
	return p.isChallenge(response.Header, body) || p.isLogin(u, true) && !namesLogin(u) || p.isUnavailable()
}

package suspect

import (
	"example.com/crawl/crawler/internal/policy"
	"example.com/crawl/fetch"
	"example.com/crawl/fetch/weburl"
)

// IsChallenge reports whether the answer for a URL only asks its reader to prove that they are no robot.
func IsChallenge(u weburl.URL, response *fetch.Response) bool {
	var body []byte
	if policy.IsHTML(response.MediaType) && response.Body.Size < largestNotice {
		body, _ = response.Body.Bytes() // a body that cannot be read shows nothing
	}
	p := readPage(body, u)
	return p.isChallenge(response.Header, body)
}

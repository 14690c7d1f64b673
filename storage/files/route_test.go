package files

import (
	"testing"

	"example.com/crawl/fetch/weburl"
)

func TestRoutesAreNamedAsPaths(t *testing.T) {
	for url, want := range map[string]string{
		"http://a.test/docs/#/guide/start":     "a.test/docs/guide/start.html",
		"http://a.test/index.html#!/guide/":    "a.test/guide/index.html",
		"http://a.test/app.html?v=2#/list?p=3": "a.test/app/list@p=3&v=2.html",
		"http://a.test/#/../../up":             "a.test/.%2E/.%2E/up.html",
	} {
		if got := Tree(weburl.Trusted(url), ".html"); got != want {
			t.Errorf("%s is named %s, want %s", url, got, want)
		}
	}
}

package fetch

import (
	"fmt"
	"io"
	"net/http"
	"testing"

	"example.com/crawl/fetch/weburl"
)

func TestRequestWithBody(t *testing.T) {
	dir := t.TempDir()
	c := testClient(t, Options{SpoolDir: dir})
	url := testServer(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		switch r.URL.Path {
		case "/moved":
			http.Redirect(w, r, "/", http.StatusSeeOther)
		case "/cut":
			w.Header().Set("ETag", `"1"`)
			w.Header().Set("Content-Length", "100")
			fmt.Fprint(w, "start")
		default:
			fmt.Fprintf(w, "%s %s %s", r.Method, r.Header.Get("Content-Type"), body)
		}
	})
	post := func(path string) Request {
		req := seed(url + path)
		req.Body, req.ContentType = []byte("{}"), "application/json"
		return req
	}
	wantBody(t, mustFetch(t, c, post("/")), []byte("POST application/json {}"))
	if resp := mustFetch(t, c, post("/moved")); resp.Status != http.StatusSeeOther || resp.Location.String() != url+"/" {
		t.Errorf("got %d to %s", resp.Status, resp.Location)
	}
	mustFail(t, c, post("/cut"), CauseTruncated)
	wantEmptyDir(t, dir)
}

func TestRefererFollowsTheBrowsersDefault(t *testing.T) {
	for _, c := range []struct{ page, target, want string }{
		{"https://a.test/p?q", "https://a.test/x", "https://a.test/p?q"},
		{"https://a.test/p?q", "https://cdn.a.test/x", "https://a.test/"},
		{"http://a.test/p?q", "https://a.test/x", "http://a.test/"},
		{"https://a.test/p?q", "http://a.test/x", ""},
		{"", "http://a.test/x", ""},
	} {
		if got := referer(weburl.Trusted(c.page), weburl.Trusted(c.target)); got != c.want {
			t.Errorf("%s to %s: got %q, want %q", c.page, c.target, got, c.want)
		}
	}
}

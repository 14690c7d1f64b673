//go:build unix

package cluster

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"example.com/crawl/cmd/crawl/internal/e2e"
	"example.com/crawl/fetch/browser"
)

const shopProfile = `extends: scrape
scope: {depth: 0}
login: {url: SITE/login, fields: {user: ann, password: '${PASSWORD}'}, expect: .account}
requests:
  - {url: SITE/search, form: {query: all}}
extract:
  - name: product
    each: .product
    fields:
      sku: {attr: data-sku}
    detail:
      link: a
      fields:
        title: h1
        photo: {css: img, type: url, download: '{sku}'}
`

// serveShop shows its products only to a signed-in visitor, and lists them only in answer to a POST.
func serveShop(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "text/html")
	_, notSignedIn := r.Cookie("session")
	switch {
	case r.URL.Path == "/login" && r.PostFormValue("password") == "hunter2":
		http.SetCookie(w, &http.Cookie{Name: "session", Value: "ann", Path: "/"})
		fmt.Fprint(w, `<p class="account">`)
	case notSignedIn != nil:
		fmt.Fprint(w, `<form method="post" action="/login"><input name="user"><input name="password" type="password"></form>`)
	case r.URL.Path == "/search" && r.PostFormValue("query") == "all":
		fmt.Fprint(w, `<p class="account"></p>`)
		for n := range 20 {
			fmt.Fprintf(w, `<div class="product" data-sku="%d"><a href="/product/%[1]d">more</a></div>`, n)
		}
	case strings.HasSuffix(r.URL.Path, ".png"):
		picture(w, r)
	default:
		fmt.Fprintf(w, `<p class="account"></p><h1>%s</h1><img src="%[1]s.png">`, r.URL.Path)
	}
}

func TestLoginPostDetailAndDownloadOnWorkers(t *testing.T) {
	t.Parallel()
	r, site := newRig(t), newFarm(t, 1, 0, serveShop)
	profile := strings.ReplaceAll(shopProfile, "SITE", site.origins[0])
	r.Write("plain.yaml", strings.Replace(profile, "${PASSWORD}", "hunter2", 1))
	r.Run(2, r.on("-p", "plain.yaml")...).Says("never stored")

	r.Write("shop.yaml", profile)
	r.Env = append(r.Env, "PASSWORD=hunter2")
	a, b := r.worker("a", "-j", "1"), r.worker("b", "-j", "1")
	r.Run(0, r.on("-p", "shop.yaml")...)
	a.Expect(0)
	b.Expect(0)
	var got, want []string
	for line := range strings.Lines(r.Read("items/product.jsonl")) {
		var row struct{ SKU, Title string }
		must(t, json.Unmarshal([]byte(line), &row))
		got = append(got, row.SKU+" "+row.Title)
	}
	for n := range 20 {
		want = append(want, fmt.Sprintf("%d /product/%[1]d", n))
		e2e.Equal(t, "requests for a photo", site.timesAsked(fmt.Sprintf("%s/product/%d.png", site.origins[0], n)), 1)
	}
	once(t, "rows", got, want)
}

func TestRenderingOnWorkersKeepsToTheLimit(t *testing.T) {
	t.Parallel()
	if _, err := browser.Find(""); err != nil {
		t.Skip(err)
	}
	r, site := newRig(t), newFarm(t, 1, 50*time.Millisecond, func(w http.ResponseWriter, r *http.Request) {
		if title, isData := strings.CutPrefix(r.URL.Path, "/api"); isData {
			fmt.Fprint(w, title)
			return
		}
		w.Header().Set("Content-Type", "text/html")
		fmt.Fprint(w, `<body><script>fetch("/api" + location.pathname).then(r => r.text())
			.then(text => document.body.innerHTML = "<h1>" + text + "</h1>")</script>`)
	})
	paths := []string{"/1", "/2", "/3", "/4", "/5", "/6"}
	r.Write("job.yaml", titleRule)
	args := []string{"-p", "job.yaml", "--render", "always", "--per-host", "2"}
	for _, path := range paths {
		args = append(args, site.origins[0]+path)
	}
	r.worker("a")
	r.worker("b")
	r.Run(0, r.on(args...)...)
	once(t, "items", titles(t, r.Read("items/page.jsonl")), paths)
	if site.most > 2 {
		t.Errorf("the host had %d requests at once", site.most)
	}
}

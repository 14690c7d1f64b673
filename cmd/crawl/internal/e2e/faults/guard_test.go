package faults_test

import (
	"net/http"
	"strings"
	"sync"
	"testing"

	"example.com/crawl/cmd/crawl/internal/e2e"
)

func inwardWorld(t *testing.T) (*world, []string) {
	inward := []string{
		"http://10.0.0.5/a", "http://127.0.0.1:81/a", "http://2130706433:82/a", "http://[::1]/a",
		"http://[::ffff:10.0.0.6]/a",
		"http://localhost:83/a", "http://inner.test/a", "http://169.254.7.7/a", "http://0.0.0.0/a", "http://site.test/hop",
	}
	w := newWorld(t, e2e.Routes{
		"site.test/": e2e.Serve("text/html",
			`<img src="http://both.test/a"><img src="http://robots.test/a"><img src="`+strings.Join(inward,
				`"><img src="`)+`">`),
		"site.test/hop":          e2e.Redirect("http://192.168.0.1/a"),
		"robots.test/robots.txt": e2e.Redirect("http://192.168.0.2/robots.txt"),
		"*":                      e2e.Echo,
	})
	w.names = map[string]string{"inner.test": "172.16.0.1", "both.test": "10.0.0.7 " + public}
	inward[2], inward[4] = "http://127.0.0.1:82/a", "http://[::ffff:a00:6]/a" // as the manifest spells them
	return w, inward
}

func TestAPublicPageCannotLeadToAPrivateAddress(t *testing.T) {
	t.Parallel()
	w, inward := inwardWorld(t)
	job, d := w.job(t, "extends: site", "http://site.test/")
	run(t, job)
	for _, url := range inward {
		d.Ended(url, "skipped private-address", "http.allow_private")
	}
	d.Saved("http://both.test/a", "/a")
	if got := w.reached(); got != public+":80" {
		t.Errorf("dialled %s", got)
	}
}

func TestAllowPrivateLiftsTheGuard(t *testing.T) {
	t.Parallel()
	w, inward := inwardWorld(t)
	job, d := w.job(t, "http: {allow_private: true}", "http://site.test/")
	run(t, job)
	for _, url := range inward {
		d.Saved(url, "/a")
	}
}

func TestANamedHostAndPortMayBePrivate(t *testing.T) {
	t.Parallel()
	w := newWorld(t,
		e2e.Routes{"10.0.0.5:8000/": e2e.Serve("text/html", `<img src=/a><img src="//10.0.0.5:8001/a">`), "*": e2e.Echo})
	const seeds = "http://10.0.0.5:8000/\nhttp://169.254.7.7/\n"
	job, d := w.job(t, "extends: dataset", seeds)
	run(t, job)
	if w.reached() != "" {
		t.Errorf("a dataset dialled %s", w.reached())
	}
	d.Ended("http://10.0.0.5:8000/", "skipped private-address")

	job, d = w.job(t, "extends: site", seeds)
	run(t, job)
	if w.reached() != "10.0.0.5:8000" {
		t.Errorf("dialled %s", w.reached())
	}
	d.Saved("http://10.0.0.5:8000/a", "/a")
	d.Ended("http://10.0.0.5:8001/a", "skipped private-address")
	d.Ended("http://169.254.7.7/", "skipped private-address", "link-local", "http.allow_private")
}

func TestATargetIsCheckedBeforeItGoesToAProxy(t *testing.T) {
	t.Parallel()
	var asked sync.Map
	w := newWorld(t, e2e.Routes{
		"site.test/": e2e.Serve("text/html", `<img src="//inner.test/a"><img src="//10.0.0.5/a"><img src="//outer.test/a">`),
		"*":          func(w http.ResponseWriter, r *http.Request) { asked.Store(r.Host, true); e2e.Echo(w, r) },
	})
	w.names = map[string]string{"inner.test": public + " 10.0.0.6"}
	job, d := w.job(t, "http: {proxy: 'http://10.9.9.9:3128'}", "http://site.test/")
	run(t, job)
	d.Saved("http://outer.test/a", "http://outer.test/a")
	for _, host := range []string{"inner.test", "10.0.0.5"} {
		d.Ended("http://"+host+"/a", "skipped private-address")
		if _, ok := asked.Load(host); ok {
			t.Errorf("the proxy was asked for %s", host)
		}
	}
}

func TestSpellingsOfAHostAreOneHost(t *testing.T) {
	t.Parallel()
	w := newWorld(t, e2e.Routes{"*": e2e.Echo})
	job, d := w.job(t, "extends: site",
		"http://bücher.test/a\nhttp://XN--BCHER-KVA.test:80/a\nhttp://bücher.test/b\nhttp://a_b.test/a\n")
	if counts := run(t, job); counts.Total() != 3 || w.lookups.Load() != 2 {
		t.Errorf("%d look-ups for %+v", w.lookups.Load(), counts)
	}
	d.Saved("http://xn--bcher-kva.test/a", "/a")
	d.Saved("http://a_b.test/a", "/a")
}

func TestAServersControlCharactersNeverReachTheTerminal(t *testing.T) {
	t.Parallel()
	const escape = "\x1b]0;x\a\u009b31m"
	s := e2e.NewServer(t, e2e.Routes{
		"/":           e2e.Links("link"+escape, "moved", "denied", "garbled"),
		"/robots.txt": e2e.Serve("", "User-agent: *\nDisallow: /denied*"+"\nDisallow: /link"+escape),
		"/moved":      e2e.Redirect("/gone\u009b31m"),
		"/garbled": func(w http.ResponseWriter, _ *http.Request) {
			if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
				_, _ = conn.Write([]byte(escape + "\r\n\r\n"))
				conn.Close()
			}
		},
	})
	p := e2e.NewDir(t).Run(3, "-v", "--retries", "0", s.URL)
	if strings.ContainsAny(p.Stdout+p.Stderr, "\x1b\a\u009b") {
		t.Errorf("the output is %q", p.Stdout+p.Stderr)
	}
}

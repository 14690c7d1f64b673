// Package site_test crawls sites with the built command.
package site_test

import (
	"bufio"
	"fmt"
	"net"
	"net/http"
	"net/textproto"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"example.com/crawl/cmd/crawl/internal/e2e"
)

func TestMain(m *testing.M) { e2e.Main(m) }

// asked fails the test unless the server was asked for each target once, and for nothing else but robots.txt.
func asked(t *testing.T, s *e2e.Server, want ...string) {
	t.Helper()
	if diff := cmp.Diff(slices.Sorted(slices.Values(want)), slices.Sorted(slices.Values(s.Targets()))); diff != "" {
		t.Errorf("requests (-want +got):\n%s", diff)
	}
}

func TestLinksAreReadAsBrowsersReadThem(t *testing.T) {
	t.Parallel()
	s := e2e.NewServer(t, e2e.Routes{
		"/docs/old": e2e.Redirect("/docs/new/page"),
		"/docs/": e2e.Links("old", "  spaced  ", "bro\nk\ten", "/blog/", "mailto:a@b.test", "javascript:void(0)", "#top",
			"q?a=1&amp;b=2#x"),
		"/css/a.css": e2e.Serve("text/css",
			`@import "b.css";@import url(c.css);a{background:url(bare.png)}b{background:url( 'quoted.png' )}`),
		"/docs/new/page": e2e.Serve("text/html", `<base href="../../css/"><link rel=stylesheet href="a.css">
			<img srcset="/w_1,h_2/a.png 1x, /b.png 2x"><picture><source srcset="/s,1.png 100w,/t.png 200w"></picture>
			<p style="background:url(&quot;/assets/a.png&quot;)">`),
		"*": e2e.Echo,
	})
	d := e2e.NewDir(t)
	d.Run(0, s.URL+"/docs/")
	asked(t, s, "/docs/", "/docs/old", "/docs/new/page", "/docs/spaced", "/docs/broken", "/docs/q?a=1&b=2", "/css/a.css",
		"/css/b.css",
		"/css/c.css", "/css/bare.png", "/css/quoted.png", "/w_1,h_2/a.png", "/b.png", "/s,1.png", "/t.png", "/assets/a.png")
	d.Ended(s.URL+"/blog/", "skipped out-of-scope")
}

// lenientServer answers each target with itself, also those that net/http refuses. The front page links to hrefs.
func lenientServer(t *testing.T, location string, hrefs ...string) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			request := textproto.NewReader(bufio.NewReader(conn))
			line, _ := request.ReadLine()
			_, _ = request.ReadMIMEHeader()
			_, body, _ := strings.Cut(strings.TrimSuffix(line, " HTTP/1.1"), " ")
			head := "200 OK\r\nContent-Type: text/plain"
			switch body {
			case "/":
				head, body = "200 OK\r\nContent-Type: text/html; charset=utf-8", `<a href="`+strings.Join(hrefs,
					`"></a><a href="`)+`"></a>`
			case "/moved":
				head = "301 Moved\r\nLocation: " + location
			}
			fmt.Fprintf(conn, "HTTP/1.1 %s\r\nConnection: close\r\nContent-Length: %d\r\n\r\n%s", head, len(body), body)
			conn.Close()
		}
	}()
	return "http://" + listener.Addr().String()
}

func TestOddURLsReachTheWireAndGetFilesOfTheirOwn(t *testing.T) {
	t.Parallel()
	long := "/" + strings.Repeat("%E6%97%A5", 119)
	targets := []string{
		"/sale-50%.html", "/i.php?/t/7/&z=1&a", "/a%252Fb", "/a%2Fb", "/a/b", "/v1.0", "/v1.0/b", "/v2.0/b", "/v2.0",
		"/A.txt", "/a.txt",
		"/con", "/a:b", "/dot.", "//double", "/..%2F..%2Fup", "/%00", "/%FF", "/x?", "/x", long + "%E4%B8%80.txt",
		long + "%E4%BA%8C.txt",
	}
	hrefs := append(slices.Clone(targets), "/moved", "/deep/%2e%2e/%2E%2e/top")
	hrefs[slices.Index(hrefs, "//double")] = "/.//double"
	site := lenientServer(t, "/off-70%.html", hrefs...)
	d := e2e.NewDir(t)
	d.Run(0, site+"/")
	d.Saved(site+"/moved", "/off-70%.html")
	folded := map[string]bool{}
	for _, target := range append(targets, "/top") {
		name := d.Saved(site+target, target)
		leaf := name[strings.LastIndexByte(name, '/')+1:]
		if folded[strings.ToLower(name)] || len(leaf) > 255 || strings.ContainsAny(name, `<>:"\|?*`) || leaf == "con" ||
			strings.HasSuffix(leaf, ".") {
			t.Errorf("%s is saved as %q, which does not survive on every system", target, name)
		}
		folded[strings.ToLower(name)] = true
		if strings.HasSuffix(target, ".txt") && !strings.HasSuffix(name, ".txt") {
			t.Errorf("%q has lost its extension", name)
		}
	}
}

func TestASeedsLandingPlaceIsTheScope(t *testing.T) {
	t.Parallel()
	landing := e2e.NewServer(t, e2e.Routes{"/en/": e2e.Links("a", "/fr/"), "/en/a": e2e.Echo})
	first := e2e.NewServer(t, e2e.Routes{"/start": e2e.Redirect(landing.URL + "/en/")})
	e2e.NewDir(t).Run(0, "--allow-private", first.URL+"/start")
	asked(t, landing, "/en/", "/en/a")
}

func TestEachHopIsCheckedAgainstScopeAndRobots(t *testing.T) {
	t.Parallel()
	other := e2e.NewServer(t,
		e2e.Routes{"/robots.txt": e2e.Serve("", "User-agent: *\nDisallow: /no"), "*": e2e.Links("/more")})
	s := e2e.NewServer(t, e2e.Routes{
		"/robots.txt": e2e.Serve("", "User-agent: *\nDisallow: /private"),
		"/":           e2e.Serve("text/html", `<a href=away></a><a href=inside></a><img src=yes.png><img src=no.png>`),
		"/away":       e2e.Redirect(other.URL + "/page"),
		"/inside":     e2e.Redirect("/private"),
		"/yes.png":    e2e.Redirect(other.URL + "/yes.png"),
		"/no.png":     e2e.Redirect(other.URL + "/no.png"),
	})
	d := e2e.NewDir(t)
	d.Run(0, "--allow-private", s.URL+"/")
	asked(t, other, "/yes.png")
	asked(t, s, "/", "/away", "/inside", "/yes.png", "/no.png")
	d.Ended(s.URL+"/away", "skipped out-of-scope")
	d.Ended(s.URL+"/inside", "skipped robots")
	d.Ended(s.URL+"/no.png", "skipped robots")
}

func TestTrapsAreCutAndNamed(t *testing.T) {
	t.Parallel()
	s := e2e.NewServer(t, e2e.Routes{
		"/": e2e.Links("a/", "cal?year=2030", "shop?PHPSESSID=1"),
		"/cal": func(w http.ResponseWriter, r *http.Request) {
			year, _ := strconv.Atoi(r.FormValue("year"))
			e2e.Links("cal?year="+strconv.Itoa(year+1))(w, r)
		},
		"/shop": func(w http.ResponseWriter, r *http.Request) {
			e2e.Links("shop?PHPSESSID=1"+r.FormValue("PHPSESSID"))(w, r)
		},
		"*": e2e.Links("a/"),
	})
	d := e2e.NewDir(t)
	d.Run(0, s.URL+"/").Says("trap")
	reasons := map[string]bool{}
	for _, line := range d.Manifest() {
		if line.Cause == "trap" {
			reasons[line.Reason] = true
		}
	}
	if len(reasons) != 2 || len(s.Hits("/shop")) != 1 {
		t.Errorf("the traps are %v, and the shop was asked %d times", reasons, len(s.Hits("/shop")))
	}
}

func TestRedirects(t *testing.T) {
	t.Parallel()
	guarded := func(elsewhere http.HandlerFunc) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			if _, err := r.Cookie(r.URL.Path[1:]); err != nil {
				elsewhere(w, r)
			} else {
				e2e.Echo(w, r)
			}
		}
	}
	routes := e2e.Routes{
		"/self":    guarded(e2e.Status(302, "Location", "/self", "Set-Cookie", "self=1")),
		"/bounce":  guarded(e2e.Redirect("/gate")),
		"/gate":    e2e.Status(302, "Location", "/bounce", "Set-Cookie", "bounce=1"),
		"/loop":    e2e.Redirect("/loop"),
		"/ping":    e2e.Redirect("/pong"),
		"/pong":    e2e.Redirect("/ping"),
		"/grow":    func(w http.ResponseWriter, r *http.Request) { e2e.Redirect("/grow?"+r.URL.RawQuery+"x")(w, r) },
		"/ftp":     e2e.Redirect("ftp://files.test/a"),
		"/nowhere": e2e.Status(302),
		"/one":     e2e.Echo,
	}
	var many []string
	for i := range 40 {
		many = append(many, "/many"+strconv.Itoa(i))
		routes[many[i]] = e2e.Status([]int{301, 302, 303, 307, 308}[i%5], "Location", "one#part")
	}
	routes["/"] = e2e.Links(append(many, "self", "bounce", "loop", "ping", "pong", "grow", "ftp", "nowhere")...)
	s, d := e2e.NewServer(t, routes), e2e.NewDir(t)
	d.Run(3, s.URL+"/")
	for _, target := range []string{"/self", "/bounce"} {
		if name := d.Saved(s.URL+target, target); name != s.Folder+target[1:] {
			t.Errorf("%s is saved as %s", target, name)
		}
	}
	for _, target := range []string{"/loop", "/ping", "/pong", "/grow"} {
		d.Ended(s.URL+target, "failed redirects", "20")
	}
	d.Ended(s.URL+"/ftp", "failed http-302", "Location")
	d.Ended(s.URL+"/nowhere", "failed http-302", "Location")
	d.Saved(s.URL+many[39], "/one")
	if one, loop := len(s.Hits("/one")), len(s.Hits("/loop")); one != 1 || loop != 21 {
		t.Errorf("the common target was asked for %d times and the loop %d times", one, loop)
	}
}

func TestAURLFoundAgainKeepsItsLowestDepthAndEveryRole(t *testing.T) {
	t.Parallel()
	// The short way to /x is held back until the long way has been through it.
	gate := e2e.NewGate()
	s := e2e.NewServer(t, e2e.Routes{
		"/":       e2e.Links("long", "short"),
		"/long":   e2e.Links("longer"),
		"/longer": e2e.Links("x"),
		"/short":  gate.Before(e2e.Links("x", "framed")),
		"/x":      e2e.Serve("text/html", `<a href=deep></a><img src=framed>`),
		"/framed": func(w http.ResponseWriter, r *http.Request) { gate.Open(); e2e.Links("beyond")(w, r) },
		"/deep":   e2e.Echo,
		"/beyond": e2e.Echo,
	})
	d := e2e.NewDir(t)
	d.Run(0, "--depth", "3", s.URL+"/")
	d.Saved(s.URL+"/deep", "/deep")
	d.Saved(s.URL+"/beyond", "/beyond")
	if x := d.Manifest()[s.URL+"/x"]; x.Depth != 2 || x.Parent != s.URL+"/short" || len(s.Hits("/x")) != 1 {
		t.Errorf("after %d requests, x is %+v", len(s.Hits("/x")), x)
	}
}

package scrape

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"testing"

	"example.com/crawl/cmd/crawl/internal/e2e"
	"example.com/crawl/fetch/browser"
)

const password = "tide & oar"

// members is a site whose sessions end after a number of pages.
type members struct {
	*e2e.Server
	mu               sync.Mutex
	posts, session   int
	pagesLeft        int
	showsFormInPlace bool
}

func newMembers(t *testing.T, pagesPerSession int) *members {
	m := &members{}
	const form = `<form method=post action=/login><input type=hidden name=token value=t9><input name=user>
		<input type=password name=password></form>`
	m.Server = e2e.NewServer(t, e2e.Routes{
		"/robots.txt": http.NotFound,
		"/help":       e2e.Serve("text/html", "<h1>A page without the marker</h1>"),
		"/login": func(w http.ResponseWriter, r *http.Request) {
			m.mu.Lock()
			defer m.mu.Unlock()
			if r.Method == http.MethodPost {
				m.posts++
			}
			if r.PostFormValue("token") != "t9" || r.PostFormValue("password") != password {
				e2e.Serve("text/html", form)(w, r)
				return
			}
			m.session, m.pagesLeft = m.posts, pagesPerSession
			e2e.Status(http.StatusSeeOther, "Location", "/orders", "Set-Cookie", fmt.Sprint("s=", m.session))(w, r)
		},
		"/orders": func(w http.ResponseWriter, r *http.Request) {
			m.mu.Lock()
			defer m.mu.Unlock()
			m.pagesLeft--
			n, _ := strconv.Atoi(r.FormValue("n")) // 0 at first
			switch {
			case r.Header.Get("Cookie") == fmt.Sprint("s=", m.session) && m.pagesLeft >= 0:
				fmt.Fprintf(w, `<p class=account><a class=next href=/help></a><a class=next href="?n=%d"></a>
					<a class=next href="?n=%d"></a><div class=order><h2>No. %d</h2><b class=total>5</b></div>`,
					min(2*n+1, 11), min(2*n+2, 11), n)
			case m.showsFormInPlace:
				e2e.Serve("text/html", "<h1>Please sign in</h1>")(w, r)
			default:
				e2e.Redirect("/login?next=orders")(w, r)
			}
		},
	})
	return m
}

func (m *members) logins() int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.posts
}

func TestLoginExampleSignsInAgain(t *testing.T) {
	t.Parallel()
	for _, inPlace := range []bool{false, true} {
		site, d := newMembers(t, 6), e2e.NewDir(t)
		site.showsFormInPlace, d.Env = inPlace, []string{"PASSWORD=" + password}
		localExample(t, d, "login", site.URL)
		d.Run(0, "-p", "p.yaml", "--items-format", "jsonl", "--warc")
		e2e.Equal(t, "orders", strings.Count(d.Read("items/order.jsonl"), `"total":5`), 12)
		for name := range d.Tree(".") {
			if strings.Contains(d.Read(name), "tide") {
				t.Errorf("%s holds the password", name)
			}
		}
	}
}

func TestLoginIsMadeOnceAndRefusedOnce(t *testing.T) {
	t.Parallel()
	site, d := newMembers(t, 100), e2e.NewDir(t)
	localExample(t, d, "login", site.URL)
	d.Env = []string{"PASSWORD=wrong"}
	d.Run(1, "-p", "p.yaml").Says("refused")
	e2e.Equal(t, "requests", site.Asked(), "/login /login")

	d.Env = []string{"PASSWORD=" + password}
	d.Run(0, "-p", "p.yaml").Says("order.xlsx")
	e2e.Equal(t, "logins, with the refused one", site.logins(), 2)
}

func TestPasswordGoesToNoOtherOrigin(t *testing.T) {
	t.Parallel()
	other, d := e2e.NewServer(t, nil), e2e.NewDir(t)
	site := e2e.NewServer(t, e2e.Routes{"/login": e2e.Serve("text/html",
		`<form method=post action="`+other.URL+`/in"><input name=user><input name=password></form>`)})
	localExample(t, d, "login", site.URL)
	d.Env = []string{"PASSWORD=" + password}
	d.Run(1, "-p", "p.yaml").Says("the form would go to")
	e2e.Equal(t, "requests to the other origin", other.Asked(), "")
}

func TestLoginFormThatAScriptMakes(t *testing.T) {
	t.Parallel()
	if _, err := browser.Find(""); err != nil {
		t.Skip(err)
	}
	site, d := newMembers(t, 100), e2e.NewDir(t)
	site.Handle("/app", e2e.Serve("text/html", `<div id=app></div><script>
		app.innerHTML = "<form><input name=user><input type=password name=password><button>Go</button></form>"
		app.onsubmit = async event => {
			event.preventDefault()
			const body = new URLSearchParams({token: "t9", password: event.target.password.value})
			await fetch("/login", {method: "POST", body})
			location = "/orders"
		}</script>`))
	d.Env = []string{"PASSWORD=" + password}
	d.Write("p.yaml", `{extends: scrape, render: auto, extract: {name: order, fields: {name: h2}},
  login: {url: "`+site.URL+`/app", fields: {user: ann, password: "${PASSWORD}"}, expect: .account}}`)
	d.Run(0, "-p", "p.yaml", "--depth", "0", site.URL+"/orders?n=7")
	e2e.Equal(t, "orders", site.Lines(d.Read("items/order.jsonl")), []string{`{"page_url":"/orders?n=7","name":"No. 7"}`})
	e2e.Equal(t, "logins", site.logins(), 1)
}

func TestSessionThatEndsWithAJSONError(t *testing.T) {
	t.Parallel()
	site, d := newMembers(t, 100), e2e.NewDir(t)
	site.Handle("/api", func(w http.ResponseWriter, r *http.Request) {
		site.mu.Lock()
		defer site.mu.Unlock()
		answer := `[{"id":1}]`
		if site.posts == 1 {
			site.pagesLeft, answer = 0, `{"error":"Not signed in"}`
		}
		e2e.Serve("application/json", answer)(w, r)
	})
	d.Env = []string{"PASSWORD=" + password}
	d.Write("p.yaml", `{extends: scrape, extract: {name: r, each: "$[*]", fields: {id: id}},
  login: {url: "`+site.URL+`/login", fields: {user: ann, password: "${PASSWORD}"}, expect: .account}}`)
	d.Run(0, "-p", "p.yaml", site.URL+"/api")
	e2e.Equal(t, "logins", site.logins(), 2)
}

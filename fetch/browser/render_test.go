package browser

import (
	"bytes"
	"errors"
	"fmt"
	"image/png"
	"net/http"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	"example.com/crawl/fetch"
)

func TestPagesAreCompleteWhenReady(t *testing.T) {
	t.Parallel()
	b, jar := newBrowser(t, Options{})
	const more = `let n = 0; const next = () => say("batch" + ++n).then(() => n === 3 && end.remove());`
	const virtualList = `
		document.body.innerHTML = "<h1>A heading that is long enough</h1><div id=list style=height:2700px></div>";
		const load = async () => {
			const first = Math.min(6, await fetch("/slow?text=" + Math.floor(scrollY / 300)).then((r) => r.json()));
			list.innerHTML = [0, 1, 2].map((n) => "<p>r" + (first + n)).join("");
		};
		load();`
	for _, test := range []struct {
		name, script, want string
		scroll             bool
		click, waitFor     string
	}{
		{name: "chained requests", script: `say("a").then(() => import("/module.js"))`, want: "a module"},
		{name: "timer", script: `setTimeout(() => say("late"), 2500); setTimeout(show, 60000, "never")`, want: "late"},
		{name: "debounce", want: "due", script: `const start = Date.now();
			const check = () => Date.now() - start < 2000 ? setTimeout(check, 2000) : show("due"); check()`},
		{name: "request with a timeout", want: "in-time",
			script: `const id = setTimeout(show, 2900, "timeout"); say("in-time").then(() => clearTimeout(id))`},
		{name: "frames", script: `requestAnimationFrame(() => requestAnimationFrame(() => say("a")))`, want: "a"},
		{name: "polling", want: "a",
			script: `say("a"); const poll = () => fetch("/say?_=" + Date.now()).then(poll); poll()`},
		{name: "endless animation", want: "a", script: `say("a");
			const tick = () => { document.title = Math.random(); requestAnimationFrame(tick) }; tick()`},
		{name: "event stream", want: "first",
			script: `new EventSource("/events").onmessage = (event) => show(event.data)`},
		{name: "window", script: `show(innerWidth + "x" + innerHeight + "@" + devicePixelRatio)`, want: "1280x900@1"},
		{name: "dialogs", script: `alert("hi"); prompt("?"); show(confirm("Delete?"))`, want: "false"},
		{name: "POST", want: "sent", script: `fetch("/say", {method: "POST", body: new URLSearchParams("text=sent")})
			.then((answer) => answer.text()).then(show)`},
		{name: "redirected request", script: `fetch("/moved").then((r) => r.text()).then(show)`, want: "moved"},
		{name: "worker", want: "worked", script: `document.body.ariaBusy = true;
			new Worker("/worker.js").onmessage = (e) => { show(e.data); document.body.ariaBusy = false }`},
		{name: "redirect by script", script: `location.replace("/docs/arrived")`, want: "arrived"},
		{name: "shadow roots", want: "before slotted after", script: `
			const host = document.body.appendChild(document.createElement("div"));
			host.innerHTML = "<p>slotted</p><p slot=none>unused</p>";
			host.attachShadow({mode: "closed"}).innerHTML = "<p>before</p><slot></slot><p>after</p>"`},
		{name: "declared shadow root", want: "inside",
			script: `</script><div><template shadowrootmode="closed"><p>inside</p></template></div><script>`},
		{name: "wait for", waitFor: "p", want: "a",
			script: `let n = 0; setInterval(() => ++n === 4 && say("a"), 100)`},
		{name: "scroll", scroll: true, want: "batch1 batch2 batch3", script: more + `
			document.head.innerHTML = "<style>h1, p { height: 3000px } body { display: grid } hr { order: 1 }</style>";
			const end = document.body.appendChild(document.createElement("hr"));
			new IntersectionObserver(([entry]) => entry.isIntersecting && next()).observe(end)`},
		{name: "scrolling that is reported", scroll: true, want: "end", script: `
			document.querySelector("h1").style.height = "95000px";
			onscroll = () => {
				fetch("/say?text=" + scrollY);
				if (scrollY > 94000) onscroll = show("end");
			}`},
		{name: "click", click: "button", want: "batch1 batch2 batch3",
			script: strings.Replace(more, `"batch" + ++n`, `"batch" + ++n + "-of-some-length"`, 1) + `
			const end = document.body.appendChild(document.createElement("button")); end.onclick = next`},
		{name: "idle callback", script: `requestIdleCallback(() => say("a"))`, want: "a"},
		{name: "virtual list with slow data", scroll: true, want: "r0 r1 r2 r3 r4 r5 r6 r7 r8",
			script: virtualList + `onscroll = load`},
		{name: "virtual list that waits for scrolling to stop", scroll: true, want: "r0 r1 r2 r3 r4 r5 r6 r7 r8",
			script: virtualList + `let id; onscroll = () => { clearTimeout(id); id = setTimeout(load, 400) }`},
		{name: "next button that reuses its rows", click: "button", want: "r0 r1 r2 r3 r4 r5 r6 r7 r8", script: `
			document.body.innerHTML = "<div id=list><p><p><p></div><button id=next></button>";
			let n = 0;
			next.onclick = () => {
				for (const row of list.children) row.textContent = "r" + n++ + "-of-some-length";
				next.disabled = n === 9;
			};
			next.click()`},
		{name: "click that changes a row", click: "button", want: "a:1 b:0 c:0", script: `
			["a:0", "b:0", "c:0"].forEach(show);
			document.body.appendChild(document.createElement("button")).onclick = () =>
				document.querySelector("p").textContent = "a:1"`},
		{name: "click on a switch", click: "button", want: "the-hidden-answer", script: `
			document.body.appendChild(document.createElement("button")).onclick = () =>
				document.querySelector("p") ? document.querySelector("p").remove() : show("the-hidden-answer")`},
	} {
		t.Run(test.name, func(t *testing.T) {
			s := newSite(jar)
			s.serve("/module.js", "text/javascript", `show("module")`)
			s.serve("/worker.js", "text/javascript", `fetch("/say?text=worked").then((r) => r.text()).then(postMessage)`)
			s.serve("/events", "text/event-stream", "retry: 1\ndata: first\n\n")
			s.serve("/docs/arrived", "text/html", `<p>arrived</p> at a page with some text`)
			s.mux.Handle("/moved", http.RedirectHandler("/say?text=moved", http.StatusFound))
			p := s.page("http://site.test/", test.script)
			p.Scroll, p.Click, p.WaitFor = test.scroll, test.click, test.waitFor
			result := render(t, b, p)
			got := strings.ReplaceAll(paragraphs(result), "-of-some-length", "")
			if got != test.want || result.TimedOut || result.ActionsLeft {
				t.Errorf("got %q (cut short: %t), want %q", got, result.TimedOut || result.ActionsLeft, test.want)
			}
		})
	}

	t.Run("routes start afresh and share scripts", func(t *testing.T) {
		s := newSite(jar)
		s.serve("/shared.js", "text/javascript", `show(location.hash); onhashchange = () => show("stale")`)
		for _, route := range []string{"#/a", "#/b"} {
			got := paragraphs(render(t, b, s.page("http://site.test/"+route, `import("/shared.js")`)))
			if got != route {
				t.Errorf("%s shows %q", route, got)
			}
		}
		if n := s.timesRequested("/shared.js"); n != 1 {
			t.Errorf("the script was requested %d times", n)
		}
	})

	t.Run("the copy stands alone", func(t *testing.T) {
		p := newSite(jar).page("http://site.test/", `history.pushState(null, "", "/moved/here"); show("caf\xe9");
			document.head.appendChild(document.createElement("style")).sheet.insertRule("p { color: red }")`)
		p.Body = []byte(strings.Replace(string(p.Body), `\xe9`, "\xe9", 1) + "<noscript>Enable scripts</noscript>")
		p.Header.Set("Content-Type", "text/html; charset=latin1")
		html := string(render(t, b, p).HTML)
		for _, want := range []string{
			`<meta charset="utf-8">`, `<base href="http://site.test/moved/here">`, "<p>café", "<style>p { color: red; }",
		} {
			if !strings.Contains(html, want) || strings.Contains(html, "Enable scripts") {
				t.Errorf("want %s and no <noscript> in %s", want, html)
			}
		}
	})

	t.Run("a navigation that is not followed is a link", func(t *testing.T) {
		result := render(t, b, newSite(jar).page("http://site.test/", `show("a"); onload = () => location = "/gone"`))
		if paragraphs(result) != "a" || len(result.Links) != 1 || result.Links[0].Path() != "/gone" {
			t.Errorf("got %q with the links %v", paragraphs(result), result.Links)
		}
		if status, _ := errors.AsType[statusError](result.FailedRequest); status != http.StatusNotFound {
			t.Errorf("the failure is %v", result.FailedRequest)
		}
	})

	t.Run("the timeout takes the page as it is", func(t *testing.T) {
		p := newSite(jar).page("http://site.test/", `show("a"); import("/never")`)
		p.Timeout = 1500 * time.Millisecond
		if result := render(t, b, p); paragraphs(result) != "a" || !result.TimedOut {
			t.Errorf("got %q, timed out: %t", paragraphs(result), result.TimedOut)
		}
	})

	t.Run("what the page may lack is told", func(t *testing.T) {
		p := newSite(jar).page("http://site.test/", `fetch("/never?id=1"); new WebSocket("ws://site.test/");
			show("An article that is replaced by the next. ".repeat(6));
			document.querySelector("h1").onclick = () => document.querySelector("p").textContent = "The next"`)
		p.Timeout, p.Click = 6*time.Second, "h1"
		r := render(t, b, p)
		if fmt.Sprint(r.Unanswered) != "[http://site.test/never]" || !r.TriedWebSocket || !r.TextReplaced || r.Blank {
			r.HTML = nil
			t.Errorf("got %+v", r)
		}
	})

	t.Run("one cookie jar", func(t *testing.T) {
		s := newSite(jar)
		s.mux.HandleFunc("/cookies", func(w http.ResponseWriter, r *http.Request) {
			fmt.Fprint(w, r.Header.Get("Cookie"))
		})
		p := s.page("http://cookies.test/", `show(document.cookie);
			document.cookie = "made=2"; document.cookie = "seen=; max-age=0";
			fetch("/cookies").then((r) => r.text()).then(show).then(() => document.cookie = "last=3")`)
		jar.SetCookies(p.URL, []fetch.Cookie{{Name: "secret", Value: "0", HTTPOnly: true}, {Name: "seen", Value: "1"}})
		if got, want := paragraphs(render(t, b, p)), "seen=1 secret=0; made=2"; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
		if cookies := jar.Cookies(p.URL); len(cookies) != 3 || cookies[2].Name != "last" {
			t.Errorf("the jar holds %v", cookies)
		}
	})

	t.Run("sign in", func(t *testing.T) { testSignIn(t, b, jar) })
}

func testSignIn(t *testing.T, b *Browser, jar *fetch.Client) {
	s := newSite(jar)
	s.serve("GET /login", "text/html", `<div id=app></div><script>
		app.innerHTML = "Sign in to your account: <input id=user><button>Next</button>";
		let name; user.oninput = () => name = user.value;
		app.lastChild.onclick = () => app.innerHTML = "Now enter your password: <form method=post action=/login?user=" +
			name + "><input type=password name=password><button>Go</button></form>"</script>`)
	s.mux.HandleFunc("POST /login", func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("user") == "ann" && r.FormValue("password") == `s"cret` {
			http.SetCookie(w, &http.Cookie{Name: "session", Value: "ann", HttpOnly: true})
		}
		http.Redirect(w, r, "/account", http.StatusSeeOther)
	})
	s.serve("/account", "text/html", `<p class=account>Welcome back to your account`)
	s.mux.Handle("/elsewhere", http.RedirectHandler("http://other.test/login", http.StatusFound))

	fields := []Field{{"user", "ann"}, {"password", `s"cret`}}
	for _, test := range []struct {
		path   string
		fields []Field
		want   error
	}{
		{"/elsewhere", fields, ErrOtherOrigin},
		{"/login", []Field{{"email", "ann"}}, ErrNoField},
		{"/login", fields, nil},
	} {
		u := s.page("http://login.test"+test.path, "").URL
		err := b.SignIn(t.Context(), Login{URL: u, Fields: test.fields, Expect: ".account", Fetcher: s, Timeout: time.Minute})
		if signedIn := len(jar.Cookies(u)) == 1; !errors.Is(err, test.want) || signedIn != (test.want == nil) {
			t.Errorf("%s: got %v, want %v; signed in: %t", test.path, err, test.want, signedIn)
		}
	}
}

func TestBadPagesFailAlone(t *testing.T) {
	t.Parallel()
	b, jar := newBrowser(t, Options{MaxPageSize: 10_000, scriptHeap: 32 << 20, tabMemory: 300 << 20})
	s := newSite(jar)
	for _, test := range []struct {
		name, script string
		timeout      time.Duration
		want         error
	}{
		{"hang", `const r = new XMLHttpRequest(); r.open("GET", "/never", false); r.send()`, time.Second, ErrHung},
		{"memory", `const all = []; for (;;) all.push(new Array(1e6).fill(1.5))`, time.Minute, ErrCrashed},
		{"buffers", `const all = new Uint8Array(45e7).fill(1); import("/never")`, time.Minute, ErrCrashed},
		{"size", `show("a".repeat(10000))`, time.Minute, ErrTooLarge},
	} {
		if test.name == "buffers" && runtime.GOOS != "linux" {
			continue
		}
		p := s.page("http://site.test/", test.script)
		p.Timeout = test.timeout
		if _, err := b.Render(t.Context(), p); !errors.Is(err, test.want) {
			t.Errorf("%s: got %v, want %v", test.name, err, test.want)
		}
		if got := paragraphs(render(t, b, s.page("http://site.test/", `say("fine")`))); got != "fine" {
			t.Errorf("the page after %s shows %q", test.name, got)
		}
	}

	b.process.kill()
	if got := paragraphs(render(t, b, s.page("http://site.test/", `say("fine")`))); got != "fine" {
		t.Errorf("the page after the browser's death shows %q", got)
	}
}

func TestScreenshotShowsTheWholePage(t *testing.T) {
	t.Parallel()
	b, jar := newBrowser(t, Options{Pictures: true})
	s := newSite(jar)
	s.serve("/red.svg", "image/svg+xml",
		`<svg xmlns="http://www.w3.org/2000/svg"><rect width="100" height="100" fill="red"/></svg>`)
	p := s.page("http://site.test/", `document.body.innerHTML =
		"<img loading=lazy src=/red.svg width=100 height=100 style='position: absolute; top: 4900px; left: 0'>"`)
	p.Screenshot = true
	picture, err := png.Decode(bytes.NewReader(render(t, b, p).Screenshot))
	if err != nil {
		t.Fatal(err)
	}
	red, green, _, _ := picture.At(50, 4950).RGBA()
	if size := picture.Bounds().Size(); size.X != windowWidth || size.Y != 5000 || red != 0xffff || green != 0 {
		t.Errorf("the picture is %v, with red %d and green %d at the end", size, red, green)
	}
}

func TestStartErrors(t *testing.T) {
	_, err := New(Options{Path: "no-such-browser"}).Render(t.Context(), Page{})
	if _, ok := errors.AsType[*StartError](err); !ok {
		t.Error("a missing program started")
	}
	self, _ := os.Executable()
	if os.Geteuid() == 0 && !errors.Is(Check(Options{Path: self}), ErrRoot) {
		t.Error("a browser started under root unasked")
	}
}

package extract_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"example.com/crawl/configs"
	"example.com/crawl/fetch/weburl"
	"example.com/crawl/pipeline/extract"
)

func describe(r extract.Request) string {
	return strings.TrimSpace(fmt.Sprintf("%s %s %s", r.Method, r.URL.RequestURI(), r.Body))
}

func TestPaging(t *testing.T) {
	const hostile = `{"next": "a&b=\"} #", "n": 12345678901234567890, "url": "?p=2", "other": "/more", "end": false}`
	asJSON := extract.Request{Method: "POST", ContentType: "application/json", Body: []byte(`{"v":{"after":null},"q":1}`)}
	asForm := extract.Request{Method: "POST", ContentType: "application/x-www-form-urlencoded", Body: []byte("c=0&q=1")}
	redirected := asForm
	redirected.URL = weburl.Trusted("https://shop.example/search")
	for _, c := range []struct {
		rule, answer, link string
		sent               extract.Request
		want               string
	}{
		{rule: "{next: $.url}", want: "/api?p=2"},
		{rule: "{next: $.url}", sent: asForm, want: "POST /api?p=2 c=0&q=1"},
		{rule: "{next: $.url}", sent: redirected, want: "/api?p=2"},
		{rule: "{next: $.n, set: c}", sent: redirected, want: "POST /search c=12345678901234567890&q=1"},
		{rule: "{next: $.other}", sent: asForm, want: "/more"},
		{rule: "{next: $.next, set: c}", want: "/api?c=a%26b%3D%22%7D+%23&z=/"},
		{
			rule: "{next: $.n, set: v.after}", sent: asJSON,
			want: `POST /api?c=0&z=/ {"v":{"after":12345678901234567890},"q":1}`,
		},
		{rule: "{next: $.next, set: v.after}", sent: asJSON, want: `POST /api?c=0&z=/ {"v":{"after":"a&b=\"} #"},"q":1}`},
		{rule: "{next: $.next, set: c}", sent: asForm, want: "POST /api?c=0&z=/ c=a%26b%3D%22%7D+%23&q=1"},
		{rule: "{next: $.end, set: c}"},
		{rule: "{next: $.none}"},
		{rule: `{match: "*/other/*", next: $.url}`},
		{rule: "{next: li.next}", answer: `<li class=next><a href="#">x</a><a href=/2>y</a>`, want: "/2"},
		{rule: "{next: {css: input, attr: value}, set: p}", answer: `<input value=7>`, want: "/api?c=0&z=/&p=7"},
		{link: `</1>; rel=prev; title="a, </x>; rel=next", </3?a,b>; REL="last next"`, want: "/3?a,b"},
		{link: `</1>; rel="prev"`},
	} {
		profile, err := configs.Parse([]byte("paginate: ["+c.rule+"]"), "")
		if err != nil {
			t.Fatal(err)
		}
		page := newPage("application/json", hostile)
		if c.answer != "" {
			page = newPage("text/html", c.answer)
		}
		page.URL, page.Request = weburl.Trusted("https://shop.example/api?c=0&z=/"), c.sent
		page.Header.Set("Link", c.link)
		found := run(t, extract.Config{Rules: parseRules(t, "[{name: r, each: $.n}]"), Paginate: profile.Paginate}, page)
		var got []string
		for _, next := range found.Next {
			got = append(got, describe(next))
		}
		if strings.Join(got, "|") != c.want {
			t.Errorf("%s%s: got %q, want %q", c.rule, c.link, got, c.want)
		}
	}
}

func TestDetailURLTakesValuesAsData(t *testing.T) {
	rules := parseRules(t, `[{name: r, each: "$[*]", fields: {id: id}, detail: {url: "/items/{id}", fields: {a: $.a}}}]`)
	found := run(t, extract.Config{Rules: rules}, newPage("application/json", `[{"id":7},{"id":"a/b?c d"},{"id":".."}]`))
	if got := paths(found.Details); got != "/items/7 /items/a%2Fb%3Fc%20d" {
		t.Errorf("got %s", got)
	}
}

func TestFillForm(t *testing.T) {
	page := newPage("text/html", `<base href=/b/>
		<form method=post action=join><input name=user><input name=pw><input name=again></form>
		<form method=POST action=in id=f><input type=hidden name=t value="a&amp;b"><input name=user value=x>
		<input id=pw name="s[pw]" type=password></form><input form=f type=checkbox name=keep checked>`)
	_, err := page.FillForm([]extract.Input{{Name: "user", Value: "ann"}, {Name: "password", Value: "x"}})
	if !errors.Is(err, extract.ErrNoForm) || !strings.Contains(err.Error(), "user, pw, again") {
		t.Errorf("a wrong name: %v", err)
	}
	request, err := page.FillForm([]extract.Input{{Name: "user", Value: "ann"}, {Name: "s[pw]", Value: "p w&"}})
	if got := describe(request); err != nil || got != "POST /b/in t=a%26b&user=ann&s%5Bpw%5D=p+w%26&keep=on" {
		t.Errorf("got %s, %v", got, err)
	}
	page = newPage("text/html", `<form method=post><input name=u><input name=off disabled><input type=radio name=r>
		<select name=s><option>a<option selected value=2>b</select><button name=go value=1></button><button name=no></form>`)
	request, err = page.FillForm([]extract.Input{{Name: "u", Value: "ann"}})
	if got := describe(request); err != nil || got != "POST /a/list.html u=ann&s=2&go=1" {
		t.Errorf("got %s, %v", got, err)
	}
	page = newPage("text/html", `<form method=post enctype=multipart/form-data><input name=u></form>`)
	request, err = page.FillForm([]extract.Input{{Name: "u", Value: "a b"}})
	if err != nil || !strings.HasPrefix(request.ContentType, "multipart/form-data; boundary=") ||
		!strings.Contains(string(request.Body), "name=\"u\"\r\n\r\na b\r\n") {
		t.Errorf("a multipart form: %s, %v", describe(request), err)
	}
	_, err = newPage("text/html", `<form><input name=u></form>`).FillForm([]extract.Input{{Name: "u", Value: "ann"}})
	if !errors.Is(err, extract.ErrScriptedForm) {
		t.Errorf("a form that would put the values in its URL: %v", err)
	}
}

package weburl

import "testing"

func TestRoutes(t *testing.T) {
	page := Trusted("http://a.test/docs/?v=1")
	for ref, want := range map[string]string{
		"#/guide":                 "#/guide",
		"/other#!/guide":          "#!/guide",
		"#/guide?id=installing":   "#/guide",
		"#/item?id=17":            "#/item?id=17",
		"#/list?page=2&id=top#up": "#/list?page=2",
		"#/größe a":               "#/gr%C3%B6%C3%9Fe%20a",
		"#/":                      "",
		"#/?id=top":               "",
		"#section":                "",
		"plain":                   "",
	} {
		u := page.WithRoute(ref)
		if u.Route() != want || u.String() != page.String()+want || Trusted(u.String()) != u {
			t.Errorf("%q gives %q, want the route %q", ref, u, want)
		}
		if u.RequestURI() != "/docs/?v=1" || u.Query() != "v=1" || u.WithoutRoute() != page {
			t.Errorf("%q: the route reaches the request %q", ref, u.RequestURI())
		}
		if self, _ := u.Resolve(""); self != page {
			t.Errorf("%q: an empty reference leads to %q", ref, self)
		}
		var read URL
		if err := read.UnmarshalText([]byte(u.String())); err != nil || read != u {
			t.Errorf("%q is read back as %q, %v", u, read, err)
		}
	}
}

package links

import (
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"example.com/crawl/fetch/weburl"
)

func TestResolverAgreesWithResolve(t *testing.T) {
	pieces := strings.Split("a|a|b/|/|../|./|..|?|?q|#|#f| |\t|\\|é|http:|https:|//a.test|mailto:|:", "|")
	bases := strings.Fields("http://a.test/ http://a.test/a http://a.test/a?q http://a.test/b/ " +
		"http://a.test/b/a https://a.test/b/a?q")
	random := rand.New(rand.NewPCG(1, 2))
	for _, budget := range []int{1 << 10, 1 << 30} {
		r := NewResolver[int](budget)
		for range 10_000 {
			base, ref := weburl.Trusted(bases[random.IntN(len(bases))]), ""
			for range random.IntN(4) {
				ref += pieces[random.IntN(len(pieces))]
			}
			want, err := base.Resolve(ref)
			if got := r.Resolve(base, []byte(ref)); got.URL != want || (got.Err == nil) != (err == nil) {
				t.Fatalf("%q from %v: got %v, want %v, %v", ref, base, got, want, err)
			}
		}
	}
}

func TestSpellingsShareANote(t *testing.T) {
	r, base := NewResolver[int](1<<20), weburl.Trusted("http://a.test/d/p")
	r.Resolve(base, []byte("a%20b")).Note = 7
	for _, ref := range []string{"../d/a%20b#f", "/d/a b", "HTTP://A.test:80/d/a%20b"} {
		if r.Resolve(base, []byte(ref)).Note != 7 {
			t.Errorf("%s has another target", ref)
		}
	}
}

func TestResolverIsBounded(t *testing.T) {
	r := NewResolver[int](10_000)
	for i := range 5000 {
		r.Resolve(weburl.Trusted("http://a.test/"), []byte([]string{"", "mailto:"}[i/2500]+strconv.Itoa(i)))
		if len(r.targets) > 200 {
			t.Fatalf("it holds %d targets", len(r.targets))
		}
	}
}

func TestKnownLinksAllocateNothing(t *testing.T) {
	var s Scanner
	r := NewResolver[int](1 << 20)
	doc := document(`<title>é</title><link rel=stylesheet href=../s.css><a href="x.html?a&amp;b#f">` +
		`<a href=#g><a href=mailto:a><p style="x:url(y)">`)
	if n := testing.AllocsPerRun(10, func() {
		page, _ := s.ScanHTML(doc)
		for _, ref := range page.Refs {
			r.Resolve(page.Base, ref.Text)
		}
	}); n > 0 {
		t.Errorf("%v allocations a page", n)
	}
}

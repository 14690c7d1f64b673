package links

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"example.com/crawl/fetch/weburl"
)

func gzipped(t *testing.T, s string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, err := io.WriteString(w, s)
	if err := errors.Join(err, w.Close()); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

func entries(body string) (string, error) {
	var list []string
	err := ScanFeed(strings.NewReader(body), weburl.Trusted("http://a.test/m.xml"), func(e Entry) {
		list = append(list, fmt.Sprintf("%c:%s:%v", "pafsr"[e.Kind], e.URL.RequestURI(), e.Priority))
	})
	return strings.Join(list, " "), err
}

func feedCases() map[string]string {
	const (
		sitemap = "\uFEFF\n" + `<?xml version="1.0"?><!-- c --><urlset xmlns="s" xmlns:i="i">
			<url><priority>0.9</priority><loc>
			http://a.test/a?b&amp;c&d=1 </loc><i:image><i:loc>/no</i:loc></i:image></url>
			<url><loc><![CDATA[/b]]></loc><priority>NaN</priority></url></urlset><junk`
		index = `<s:sitemapindex xmlns:s="s"><s:sitemap><s:loc>/m2.gz</s:loc></s:sitemap></s:sitemapindex>`
		rss   = `<?xml version="1.0" encoding="ISO-8859-1"?><rss><channel><link>/no</link><image><url>/no</url></image>
			<item><link>/` + "\xE9" + `</link><enclosure url="/e.mp3"/></item>
			<item><guid>http://a.test/g</guid></item></channel></rss>`
		atom = `<feed xmlns="a" xml:base="/b/"><link rel="self" href="no"/><link rel="next" href="2"/>
			<entry><link href="e"/></entry></feed>`
		rdf  = `<r:RDF xmlns:r="r" xmlns="http://purl.org/rss/1.0/"><item><link>/a</link></item></r:RDF>`
		wide = `<?xml version="1.0" encoding="UTF-16"?><urlset><url><loc>/a</loc></url></urlset>`
		text = "\uFEFFhttp://a.test/a\r\n\r\n# c\nhttp://a.test/b"
	)
	utf16 := "\xFF\xFE" + strings.Join(strings.Split(wide, ""), "\x00") + "\x00"
	return map[string]string{
		sitemap: "p:/a?b&c&d=1:0.9 p:/b:0.5",
		index:   "s:/m2.gz:0.5",
		rss:     "a:/e.mp3:0.5 p:/%C3%A9:0.5 p:/g:0.5",
		atom:    "s:/b/2:0.5 p:/b/e:0.5",
		rdf:     "p:/a:0.5",
		utf16:   "p:/a:0.5",
		text:    "p:/a:0.5 p:/b:0.5",
	}
}

func TestScanFeed(t *testing.T) {
	for body, want := range feedCases() {
		isXML := strings.Contains(body, "<")
		for layers := range 3 {
			if got, err := entries(body); err != nil || got != want || IsFeed([]byte(body)) != isXML {
				t.Errorf("gzipped %d times: got %s, %v, IsFeed %v; want %s", layers, got, err, IsFeed([]byte(body)), want)
			}
			body = gzipped(t, body)
		}
	}
}

func TestScanFeedRefuses(t *testing.T) {
	for body, want := range map[string]error{
		"<!doctype html><html>":              ErrNotFeed,
		"Not found":                          ErrNotFeed,
		"<rss>" + strings.Repeat("<a>", 200): ErrFeedTooDeep,
	} {
		if _, err := entries(body); !errors.Is(err, want) {
			t.Errorf("%.30s: got %v, want %v", body, err, want)
		}
	}
	if got, err := entries("<urlset><url><loc>/a</loc></url><url><loc>/cu"); err == nil || got != "p:/a:0.5" {
		t.Errorf("a cut sitemap gave %s, %v", got, err)
	}
	r, err := unpack(strings.NewReader(gzipped(t, gzipped(t, strings.Repeat(" ", 1<<20)))), 1<<16)
	if err == nil {
		_, err = io.Copy(io.Discard, r)
	}
	if !errors.Is(err, ErrFeedTooLarge) {
		t.Errorf("an oversized sitemap gave %v", err)
	}
}

func FuzzScanFeed(f *testing.F) {
	for body := range feedCases() {
		f.Add(body)
	}
	f.Fuzz(func(t *testing.T, body string) {
		if _, err := entries(body); IsFeed([]byte(body)) && errors.Is(err, ErrNotFeed) {
			t.Errorf("%q is and is not a feed", body)
		}
	})
}

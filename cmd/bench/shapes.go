package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"strconv"
	"strings"

	"example.com/crawl/configs"
	"example.com/crawl/crawler"
)

// shapeJobs hold the library to flat memory and linear time on webs of several shapes.
// The web is made up inside the process, so its cost is in the figures too.
func shapeJobs() []job {
	shape := func(name, title string, n int) job {
		sideOf := func(label string, size int, target float64) side {
			return side{
				name: label, command: fmt.Sprintf("$BENCH child shape %s %d", name, size), input: counted(size, "URLs"),
				target: target,
			}
		}
		return job{
			name: name, title: title,
			sides: []side{sideOf("crawl", n, 0), sideOf("crawl, a tenth of it", n/10, 1.0/12)},
			goals: func(ours, _ measure) []goal { return []goal{memoryGoal(ours, 250e6)} },
		}
	}
	return []job{
		shape("frontier", "1,000,000 pages, all found by links", 1_000_000),
		shape("hosts", "1,000,000 URLs on 100,000 hosts", 1_000_000),
		shape("sorted", "1,000,000 URLs on 100 hosts, sorted by host", 1_000_000),
		shape("huge", "A list of 10,000,000 URLs, fetched but not saved", 10_000_000),
	}
}

// crawlShape runs one of shapeJobs over n URLs.
func crawlShape(shape string, n int) error {
	kind, perHost := configs.KindSite, 10
	switch shape {
	case "sorted":
		perHost = n / 100
	case "huge":
		kind, perHost = configs.KindCheck, n
	}
	p, err := configs.Builtin(kind)
	if err != nil {
		return err
	}
	p.Output, p.Seeds, p.HTTP.AllowPrivate = ".", []string{"-"}, true
	list, w := io.Pipe()
	go func() {
		lines := bufio.NewWriter(w)
		if shape == "frontier" {
			fmt.Fprintln(lines, "http://site.test/1.html")
		}
		for i := 0; i < n && shape != "frontier"; i++ {
			fmt.Fprintf(lines, "http://host%d.test/%d.txt\n", i/perHost, i)
		}
		w.CloseWithError(lines.Flush())
	}()
	web := madeUpWeb{pages: n}
	summary, err := crawler.Run(context.Background(), p, crawler.WithStdin(list), crawler.WithNetwork(web, web.dial))
	if err != nil {
		return err
	}
	return writeCount(summary.Counts.Done)
}

// madeUpWeb answers for every host, through pipes: it opens no socket. Page N links to
// the ten below it in a tree of the given size, and back to the first.
type madeUpWeb struct{ pages int }

func (madeUpWeb) LookupNetIP(context.Context, string, string) ([]netip.Addr, error) {
	return []netip.Addr{netip.AddrFrom4([4]byte{127, 0, 0, 1})}, nil
}

func (m madeUpWeb) dial(context.Context, string, string) (net.Conn, error) {
	client, server := net.Pipe()
	go func() {
		defer server.Close()
		for requests := bufio.NewReader(server); ; {
			request, err := http.ReadRequest(requests)
			if err == nil {
				mediaType, body := m.answer(request.URL.Path)
				_, err = fmt.Fprintf(server, "HTTP/1.1 200 OK\r\nContent-Type: %s\r\nContent-Length: %d\r\n\r\n%s", mediaType,
					len(body), body)
			}
			if err != nil {
				return
			}
		}
	}()
	return client, nil
}

func (m madeUpWeb) answer(path string) (mediaType, body string) {
	page, err := strconv.Atoi(strings.TrimSuffix(path[1:], ".html"))
	if err != nil {
		return "text/plain", path
	}
	var links strings.Builder
	links.WriteString(`<!doctype html><a href="1.html">Home</a>`)
	for child := 10*page - 8; child <= min(10*page+1, m.pages); child++ {
		fmt.Fprintf(&links, `<a href="%d.html">More</a>`, child)
	}
	return "text/html", links.String()
}

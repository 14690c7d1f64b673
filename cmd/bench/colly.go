package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"log"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"github.com/gocolly/colly/v2"
)

// collect crawls the pages under site with an async collector on six kept-alive
// connections, after setUp has added the job's callbacks.
func collect(site, seed string, setUp func(*colly.Collector)) error {
	const connections = 6
	c := colly.NewCollector(colly.Async(), colly.MaxBodySize(0),
		colly.URLFilters(regexp.MustCompile("^"+regexp.QuoteMeta(site))))
	c.WithTransport(&http.Transport{MaxIdleConnsPerHost: connections})
	if err := c.Limit(&colly.LimitRule{DomainGlob: "*", Parallelism: connections}); err != nil {
		return err
	}
	follow(c, "a[href]", "href")
	setUp(c)
	err := c.Visit(seed)
	c.Wait()
	return err
}

// follow visits the URLs in an attribute, less their fragments, which Colly
// would take for different pages.
func follow(c *colly.Collector, selector, attribute string) {
	c.OnHTML(selector, func(e *colly.HTMLElement) {
		if link, _, _ := strings.Cut(e.Attr(attribute), "#"); link != "" {
			_ = e.Request.Visit(link) // refuses what is visited already or off the site
		}
	})
}

func collySave(site, seed string) error {
	return collect(site, seed, func(c *colly.Collector) {
		follow(c, "link[href]", "href")
		follow(c, "img[src], script[src]", "src")
		c.OnResponse(func(r *colly.Response) {
			name := r.Request.URL.Path
			if strings.HasSuffix(name, "/") {
				name += "index.html"
			}
			name = filepath.Join(".", path.Clean(name))
			if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), r.Save(name)); err != nil {
				log.Print(err)
			}
		})
	})
}

func collyExtract(site, seed string) error {
	if err := os.MkdirAll(filepath.Dir(outlineFile), 0o755); err != nil {
		return err
	}
	file, err := os.Create(outlineFile)
	if err != nil {
		return err
	}
	items := bufio.NewWriter(file)
	var mu sync.Mutex
	err = collect(site, seed, func(c *colly.Collector) {
		c.OnHTML("html", func(e *colly.HTMLElement) {
			item := outlineOf(e.DOM)
			item.URL = e.Request.URL.String()
			mu.Lock()
			defer mu.Unlock()
			_ = json.NewEncoder(items).Encode(item) // Flush reports a failed write
		})
	})
	return errors.Join(err, items.Flush(), file.Close())
}

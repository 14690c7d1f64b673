package links

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"example.com/crawl/fetch/weburl"
)

const maxFeedDepth = 100

// node is an open XML element.
type node struct {
	name string // local and in lower case; "" for an extension such as image:loc
	base weburl.URL
	text []byte

	// What its children have said.
	link, permalink string
	priority        float64
}

func isFeedRoot(name string) bool {
	switch strings.ToLower(name) {
	case "urlset", "sitemapindex", "rss", "feed", "rdf":
		return true
	}
	return false
}

func (f *feed) scanXML(decoder *xml.Decoder) error {
	open := []node{{base: f.base}} // the document, then its open elements
	var space string               // the root's namespace
	for {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return ErrNotFeed
		} else if err != nil {
			return fmt.Errorf("read the sitemap or feed: %w", err)
		}
		top := &open[len(open)-1]
		switch t := token.(type) {
		case xml.StartElement:
			if len(open) > maxFeedDepth {
				return ErrFeedTooDeep
			}
			if len(open) == 1 {
				space = t.Name.Space
				if !isFeedRoot(t.Name.Local) {
					return ErrNotFeed
				}
			}
			n := newNode(t, top.base, space)
			if n.name == "link" || n.name == "enclosure" {
				err = f.addAttributeLink(t, n.base, top.name)
			}
			open = append(open, n)
		case xml.CharData:
			if top.name == "loc" || top.name == "link" || top.name == "guid" || top.name == "priority" {
				top.text = append(top.text, t...)
			}
		case xml.EndElement:
			open = open[:len(open)-1]
			if len(open) == 1 {
				return nil // what follows the root, such as a cache's signature, is no fault
			}
			err = f.closeNode(top, &open[len(open)-1])
		}
		if err != nil {
			return err
		}
	}
}

func newNode(t xml.StartElement, base weburl.URL, rootSpace string) node {
	n := node{base: base, priority: DefaultPriority}
	const rss1 = "http://purl.org/rss/1.0/"
	if t.Name.Space == rootSpace || t.Name.Space == "" || t.Name.Space == rss1 {
		n.name = strings.ToLower(t.Name.Local)
	}
	if n.name == "guid" && xmlAttribute(t, "isPermaLink") == "false" {
		n.name = ""
	}
	if ref := xmlAttribute(t, "base"); ref != "" {
		if u, err := base.Resolve(ref); err == nil {
			n.base = u
		}
	}
	return n
}

// addAttributeLink takes an Atom link or an RSS enclosure.
func (f *feed) addAttributeLink(t xml.StartElement, base weburl.URL, parent string) error {
	href, rel := xmlAttribute(t, "href"), xmlAttribute(t, "rel")
	switch {
	case parent == "item":
		return f.add(base, xmlAttribute(t, "url"), KindAsset, DefaultPriority)
	case parent == "entry" && rel == "enclosure":
		return f.add(base, href, KindAsset, DefaultPriority)
	case parent == "entry" && (rel == "" || rel == "alternate"):
		return f.add(base, href, KindPage, DefaultPriority)
	case parent == "feed" && rel == "next":
		return f.add(base, href, KindFeed, DefaultPriority)
	}
	return nil
}

func (f *feed) closeNode(n, parent *node) error {
	switch text := strings.TrimSpace(string(n.text)); n.name {
	case "loc", "link":
		parent.link = text
	case "guid":
		if strings.HasPrefix(text, "http") {
			parent.permalink = text
		}
	case "priority":
		if p, err := strconv.ParseFloat(text, 64); err == nil && p >= 0 && p <= 1 {
			parent.priority = p
		}
	case "url", "item":
		return f.add(n.base, cmp.Or(n.link, n.permalink), KindPage, n.priority)
	case "sitemap":
		return f.add(n.base, n.link, KindFeed, n.priority)
	}
	return nil
}

func xmlAttribute(t xml.StartElement, name string) string {
	for _, a := range t.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}

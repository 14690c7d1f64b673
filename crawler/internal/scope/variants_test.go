package scope

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"net/url"
	"slices"
	"strconv"
	"testing"

	"example.com/crawl/fetch/weburl"
)

// crawlVariants walks a site from /list, breadth first, and returns the targets that it asked for.
func crawlVariants(t *testing.T, site func(string, url.Values) (text string, links []string)) map[string]bool {
	t.Helper()
	variants, asked := NewVariants(), map[string]bool{"/list": true}
	for queue := []weburl.URL{at(t, "/list")}; len(queue) > 0 && len(asked) < 5000; queue = queue[1:] {
		page := queue[0]
		text, refs := site(page.Path(), parseQuery(page))
		var links []weburl.URL
		for _, ref := range refs {
			links = append(links, at(t, ref))
		}
		cut := variants.Judge(page, slices.Values([][]byte{[]byte(text)}), links)
		for _, link := range links {
			if !cut[link] && !asked[link.RequestURI()] {
				asked[link.RequestURI()] = true
				queue = append(queue, link)
			}
		}
	}
	return asked
}

func with(query url.Values, name, value string) string {
	changed := maps.Clone(query)
	changed.Set(name, value)
	return "/list?" + changed.Encode()
}

func TestFiltersAreCutAndPagingIsKept(t *testing.T) {
	asked := crawlVariants(t, func(path string, query url.Values) (text string, links []string) {
		if path != "/list" {
			return "an item", nil
		}
		page, _ := strconv.Atoi(query.Get("page"))
		if page < 9 {
			links = append(links, with(query, "page", strconv.Itoa(page+1)))
		}
		for _, name := range []string{"sort", "state", "label", "owner"} {
			for _, value := range []string{"red", "green", "blue", "grey"} {
				links = append(links, with(query, name, value))
			}
		}
		links = append(links, fmt.Sprint("/item?id=", page), "/login?to="+url.QueryEscape("/list?"+query.Encode()))
		return fmt.Sprint("Showing ", query.Encode(), " item ", page), links
	})
	for page := range 10 {
		if !asked[fmt.Sprint("/item?id=", page)] {
			t.Errorf("page %d was not read", page)
		}
	}
	if len(asked) > 200 { // of 12,500
		t.Errorf("%d URLs were asked for", len(asked))
	}
}

func TestChainsOfAlikePagesAreKept(t *testing.T) {
	asked := crawlVariants(t, func(_ string, query url.Values) (string, []string) {
		if !query.Has("shelf") {
			return "Shelves", []string{"/list?shelf=a&id=1", "/list?shelf=b&id=1"}
		}
		id, _ := strconv.Atoi(query.Get("id"))
		return fmt.Sprint("Book ", query.Get("shelf"), id), []string{with(query, "id", strconv.Itoa(min(id+1, 50)))}
	})
	if len(asked) != 101 {
		t.Errorf("%d URLs were asked for, want 101", len(asked))
	}
}

func TestNoItemIsLostAmongSortOrders(t *testing.T) {
	const pages, perPage = 40, 3
	asked := crawlVariants(t, func(path string, query url.Values) (_ string, links []string) {
		if path != "/list" {
			return "", nil
		}
		page, _ := strconv.Atoi(query.Get("page"))
		order := rand.New(rand.NewPCG(uint64(len(query.Get("sort"))), 0)).Perm(pages * perPage)
		for _, item := range order[page*perPage:][:perPage] {
			links = append(links, fmt.Sprint("/item/", item))
		}
		query.Set("state", "open")
		links = append(links, with(query, "page", strconv.Itoa(min(page+1, pages-1))))
		query.Del("page")
		return "Items", append(links, with(query, "sort", "a"), with(query, "sort", "bb"), with(query, "sort", "ccc"))
	})
	for item := range pages * perPage {
		if !asked[fmt.Sprint("/item/", item)] {
			t.Errorf("item %d was not found", item)
		}
	}
}

func TestEndlessEmptyPagesEnd(t *testing.T) {
	asked := crawlVariants(t, func(_ string, query url.Values) (string, []string) {
		page, _ := strconv.Atoi(query.Get("page"))
		return fmt.Sprint("No results on page ", page), []string{"/", with(query, "page", strconv.Itoa(page+1))}
	})
	if len(asked) > 2*maxEmptyPages {
		t.Errorf("%d URLs were asked for", len(asked))
	}
}

func TestBareIndexesLeadToAllTheirEntries(t *testing.T) {
	books := []string{"ruth", "job", "amos"}
	for _, reader := range []string{"/list", "/read"} {
		asked := crawlVariants(t, func(_ string, query url.Values) (text string, links []string) {
			for chapter, book := range books {
				links = append(links, "/list?book="+book)
				if query.Has("book") {
					links = append(links, fmt.Sprintf("%s?book=%s&chapter=%d", reader, query.Get("book"), chapter))
				}
			}
			return "Chapters of " + query.Get("book"), links
		})
		if want := 1 + 3 + 3*3; len(asked) != want {
			t.Errorf("%s: %d URLs were asked for, want %d", reader, len(asked), want)
		}
	}
}

func TestAListIsPagedThoughItsFirstPageIsKnown(t *testing.T) {
	asked := crawlVariants(t, func(path string, query url.Values) (string, []string) {
		switch {
		case path != "/list":
			return "", nil
		case len(query) == 0:
			return "Latest", []string{"/new", "/list?tag=red", "/list?tag=blue"}
		case query.Has("page"):
			return "Latest", []string{"/old-" + query.Get("tag")}
		}
		return "Latest", []string{"/new", with(query, "page", "2")}
	})
	if !asked["/old-red"] || !asked["/old-blue"] {
		t.Errorf("only these were asked for: %v", asked)
	}
}

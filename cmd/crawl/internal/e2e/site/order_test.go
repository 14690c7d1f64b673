package site_test

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"testing"

	"example.com/crawl/cmd/crawl/internal/e2e"
)

func TestPriorityOvertakesInFetch(t *testing.T) {
	t.Parallel()
	s, d := e2e.NewServer(t, e2e.Routes{"*": e2e.Echo}), e2e.NewDir(t)
	d.Write("job.yaml", `rules: [{match: "*/ruled", priority: 5}]`)
	d.Write("seed.txt", s.URL+"/last\n  priority=-1\n"+s.List("/%d", 3)+s.URL+"/ruled\n"+s.URL+"/first\n  priority=9\n")
	d.Run(0, "-p", "job.yaml", "-j", "1", "seed.txt")
	if got := s.Targets(); !slices.Equal(got, []string{"/first", "/ruled", "/0", "/1", "/2", "/last"}) {
		t.Errorf("the order is %v", got)
	}
}

func TestTheCycleCannotDeadlockWithTheSmallestQueues(t *testing.T) {
	t.Parallel()
	const pages = 400
	s := e2e.NewServer(t, e2e.Routes{"/p": func(w http.ResponseWriter, r *http.Request) {
		n, _ := strconv.Atoi(r.URL.RawQuery)
		var hrefs []string
		for i := range 50 {
			hrefs = append(hrefs, fmt.Sprint("?", (n*50+i)%pages))
		}
		e2e.Links(hrefs...)(w, r)
	}})
	d := e2e.NewDir(t)
	d.Write("job.yaml",
		"stages: {discover: {concurrency: 1, queue: 1}, fetch: {queue: 1}, process: {concurrency: 1, queue: 1}}")
	d.Run(0, "-p", "job.yaml", s.URL+"/p?0")
	if len(s.Targets()) != pages || len(d.Manifest()) != pages {
		t.Errorf("%d requests gave %d lines", len(s.Targets()), len(d.Manifest()))
	}
}

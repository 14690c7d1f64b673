package crawler_test

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"

	"example.com/crawl/configs"
	"example.com/crawl/crawler"
)

func TestSteeringFromCode(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer server.Close()
	profile, err := configs.Builtin(configs.KindDownload)
	if err != nil {
		t.Fatal(err)
	}
	profile.Output, profile.Seeds = t.TempDir(), []string{server.URL + "/kept", server.URL + "/dropped"}

	var job *crawler.Job
	job, err = crawler.New(profile, crawler.OnStart(func(crawler.Start) {
		err := errors.Join(job.Pause(), job.SetConcurrency(crawler.Fetch, 1), job.Add(t.Context(), server.URL+"/added", 1),
			job.Cancel(t.Context(), "/dropped"))
		if progress := job.Progress(); err != nil || !progress.Paused || progress.Stages[1].Concurrency != 1 {
			t.Errorf("after steering: %+v, %v", progress, err)
		}
		if err := job.Resume(); err != nil {
			t.Error(err)
		}
	}))
	if err != nil {
		t.Fatal(err)
	}
	if err := job.Pause(); !errors.Is(err, crawler.ErrNotRunning) {
		t.Errorf("before the run, Pause gave %v", err)
	}
	var ended []string
	for result, err := range job.Results(t.Context()) {
		if err != nil {
			t.Fatal(err)
		}
		ended = append(ended, result.URL[len(server.URL):]+" "+string(result.Status))
	}
	slices.Sort(ended)
	if !slices.Equal(ended, []string{"/added done", "/dropped skipped", "/kept done"}) {
		t.Errorf("results: %q", ended)
	}
}

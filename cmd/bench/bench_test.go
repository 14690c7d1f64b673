package main

import (
	"context"
	"errors"
	"image"
	"image/color"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/disintegration/imaging"
	"github.com/google/go-cmp/cmp"
)

// folder makes a folder from alternating paths and contents.
func folder(t *testing.T, files ...string) string {
	t.Helper()
	dir := t.TempDir()
	for i := 0; i < len(files); i += 2 {
		path := filepath.Join(dir, files[i])
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755),
			os.WriteFile(path, []byte(files[i+1]), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestOnlyTheWholeJobPasses(t *testing.T) {
	want := contents{fingerprintText("one"): 2, fingerprintText("two"): 1}
	for name, c := range map[string]struct {
		files []string
		whole bool
	}{
		"under any names":  {[]string{"a", "one", "x/b", "one", "c", "two", "d", "more"}, true},
		"a copy missing":   {[]string{"a", "one", "c", "two"}, false},
		"cut short":        {[]string{"a", "one", "b", "one", "c", "tw"}, false},
		"left among state": {[]string{"a", "one", "b", "one", ".crawl/c", "two"}, false},
	} {
		if err := want.checkSaved(t.Context(), folder(t, c.files...), new(measure)); (err == nil) != c.whole {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestReachablePages(t *testing.T) {
	dir := filepath.Join(folder(t,
		"site/index.html",
		`<title>Home</title><a href="a/b.html#x"></a><a href=gone.html></a>`+
			`<a href=../out.html></a><a href=//example.com/lone.html></a>`,
		"site/a/b.html", `<title>B</title><h1>One</h1><h4>Small</h4><a href="../index.html?q"></a>`,
		"site/lone.html", "", "out.html", "",
	), "site")
	got, err := reachablePages(dir)
	want := []manualPage{
		{filepath.Join(dir, "index.html"), outline{Title: "Home", Headings: []string{}}},
		{filepath.Join(dir, "a/b.html"), outline{Title: "B", Headings: []string{"One"}}},
	}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Error(err, diff)
	}
}

func TestGrade(t *testing.T) {
	save := func(path string, side int, level uint8) {
		if err := imaging.Save(imaging.New(side, side, color.Gray{level}), path); err != nil {
			t.Fatal(err)
		}
	}
	g := grader{
		sources: []string{filepath.Join(t.TempDir(), "07.png")}, sizes: []int{8, 4}, scratch: t.TempDir(),
		references: t.TempDir(),
	}
	out := t.TempDir()
	save(g.sources[0], 16, 100)
	save(filepath.Join(out, "07_8.png"), 8, 110)
	save(filepath.Join(out, "07_4.png"), 4, 101)
	var m measure
	if err := g.grade(t.Context(), out, &m); err != nil || math.Abs(m.psnr-(28.13+48.13)/2) > 0.01 {
		t.Errorf("mean PSNR %.2f, error %v", m.psnr, err)
	}
	save(filepath.Join(out, "07_4.png"), 5, 100)
	if err := g.grade(t.Context(), out, &m); err == nil {
		t.Error("a wrong size passed")
	}
	if same := image.NewNRGBA(image.Rect(0, 0, 1, 1)); math.IsInf(psnr(same, same), 0) {
		t.Error("a perfect image makes the mean infinite")
	}
}

func TestReport(t *testing.T) {
	seconds := func(all ...time.Duration) result {
		var runs []measure
		for _, s := range all {
			runs = append(runs, measure{wall: s * time.Second, cpu: time.Second, memory: 30e6, count: 1200, unit: "files"})
		}
		return result{measure: summarize(runs)}
	}
	got := report([]contest{{
		job: job{
			title: "Job",
			sides: []side{{name: "crawl"}, {name: "slow", target: 2}, {name: "quick", target: 2}, {name: "broken", target: 2}},
			goals: func(ours, _ measure) []goal { return []goal{memoryGoal(ours, 20e6)} },
		},
		results: []result{seconds(9, 1, 2), seconds(3, 5), seconds(3), {err: context.Canceled}},
	}})
	for _, want := range []string{
		"| Job | crawl | 2.00 s | 1.00 s | 30 MB | files: 1,200 |  |  |  |",
		"| slow | 4.00 s | 1.00 s | 30 MB | files: 1,200 | 2× | ≥ 2× | yes |",
		"| 1.5× | ≥ 2× | **no** |",
		"| broken |  |  |  | **failed** |  |  |  |",
		"| Job | peak memory | 30 MB | ≤ 20 MB | **no** |",
	} {
		if !strings.Contains(got, want) {
			t.Errorf("no %q in\n%s", want, got)
		}
	}
}

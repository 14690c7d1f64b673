package faults_test

import (
	"bytes"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/ncruces/go-sqlite3"

	"example.com/crawl/cmd/crawl/internal/e2e"
)

func TestTheFloorOfFreeSpaceHoldsForSmallFiles(t *testing.T) {
	t.Parallel()
	s, d := e2e.NewServer(t, e2e.Routes{"*": e2e.Echo}), e2e.NewDir(t)
	d.Run(1, "--min-free-disk", "1000000GB", s.URL).Says("no room left", "--min-free-disk")
	d.Run(0, s.URL)
	d.Saved(s.URL+"/", "/")
}

func TestStateThatCannotBeTrustedIsRefusedAndNoOutputTouched(t *testing.T) {
	t.Parallel()
	edit := func(change func([]byte) []byte) func(string) error {
		return func(path string) error {
			data, err := os.ReadFile(path)
			if err != nil {
				return err
			}
			return os.WriteFile(path, change(data), 0o666)
		}
	}
	for name, c := range map[string]struct {
		spoil func(path string) error
		says  string
	}{
		"overwritten": {edit(func([]byte) []byte { return bytes.Repeat([]byte("not a database"), 999) }), "damaged"},
		"cut short":   {edit(func(data []byte) []byte { return data[:len(data)/2] }), "damaged"},
		"holed":       {edit(func(data []byte) []byte { clear(data[len(data)*3/4:]); return data }), "damaged"},
		"emptied":     {edit(func([]byte) []byte { return nil }), "no record"},
		"deleted":     {os.Remove, "no record"},
		"newer": {func(path string) error {
			db, err := sqlite3.Open(path)
			if err != nil {
				return err
			}
			defer db.Close()
			return db.Exec("UPDATE job SET version = version + 1")
		}, "state has version"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, d := e2e.NewServer(t, e2e.Routes{"*": e2e.Echo}), e2e.NewDir(t)
			outputs := func() map[string]string {
				tree := d.Tree(".")
				maps.DeleteFunc(tree, func(name, _ string) bool { return strings.HasPrefix(name, ".crawl/") })
				return tree
			}
			d.Write("urls.txt", s.List("/%d", 300))
			d.Run(0, "--warc", "urls.txt")
			before := outputs()
			if err := c.spoil(filepath.Join(d.Path, e2e.Out, ".crawl/state.db")); err != nil {
				t.Fatal(err)
			}
			if p := d.Start("--warc", s.URL+"/new").Wait().Says(c.says); p.Code != 1 && p.Code != 2 {
				t.Errorf("the exit code is %d", p.Code)
			}
			if diff := cmp.Diff(before, outputs()); diff != "" {
				t.Errorf("the output has changed:\n%s", diff)
			}
		})
	}
}

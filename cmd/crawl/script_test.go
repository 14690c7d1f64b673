package main

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"crawl": main}) }

// TestScripts runs the command as testdata/script/cli-*.txtar say. A script's
// site/ folder is served at $SITE, and $EXAMPLES holds the example profiles.
func TestScripts(t *testing.T) {
	scripts, errScripts := filepath.Glob("../../testdata/script/cli-*.txtar")
	examples, errExamples := filepath.Abs("../../configs/examples")
	if err := errors.Join(errScripts, errExamples); err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Files:               scripts,
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			site := &scriptSite{
				files: http.FileServer(http.Dir(filepath.Join(env.WorkDir, "site"))), held: make(chan struct{}),
				released: make(chan struct{}),
			}
			server := httptest.NewServer(site)
			env.Defer(server.Close)
			env.Values[siteKey{}] = site
			env.Setenv("SITE", server.URL)
			env.Setenv("EXAMPLES", examples)
			// The race detector would otherwise sleep for a second at every exit.
			env.Setenv("GORACE", os.Getenv("GORACE")+" atexit_sleep_ms=0")
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "interrupt": interrupt},
	})
}

// exits CODE ARGS... runs crawl and checks its exit code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	checkExit(ts, ts.Exec("crawl", args[1:]...), args[0])
}

func checkExit(ts *testscript.TestScript, err error, want string) {
	code := 0
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != want {
		ts.Fatalf("exit code %d, want %s", code, want)
	}
}

type siteKey struct{}

// scriptSite serves files. Those under /members/ need a token, and the answer
// for held.txt waits to be released.
type scriptSite struct {
	files          http.Handler
	once           sync.Once
	held, released chan struct{}
}

func (s *scriptSite) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch {
	case strings.HasPrefix(r.URL.Path, "/members/") && r.Header.Get("Authorization") != "Bearer hunter2":
		http.Error(w, "who are you?", http.StatusUnauthorized)
		return
	case r.URL.Path == "/held.txt":
		s.once.Do(func() { close(s.held) })
		select {
		case <-s.released:
		case <-r.Context().Done():
		}
	}
	s.files.ServeHTTP(w, r)
}

//go:build unix

package cluster

import (
	"errors"
	"io"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5"

	"example.com/crawl/cmd/crawl/internal/e2e"
	"example.com/crawl/crawler"
	"example.com/crawl/storage/frontier/postgrestest"
)

func TestCtlReachesTheWorkers(t *testing.T) {
	t.Parallel()
	r, site := newRig(t), newChains(t, 6)
	r.Write("seeds.txt", site.seeds(1))
	args := r.on("-H", "From: ${WORKER}", "seeds.txt")
	job, a, b := r.Start(args...), r.worker("a"), r.worker("b")
	site.awaitWorkers("a", "b")

	r.Run(0, r.on("ctl", "pause")...)
	r.Run(0, r.on("ctl", "concurrency", "fetch", "5")...)
	r.Run(2, r.on("ctl", "concurrency", "fetch", "0")...)
	r.awaitStatus("both to obey", func(s crawler.Status) bool {
		return s.Phase == crawler.PhasePaused && s.Stages[1].Concurrency == 10 && s.Stages[1].Running == 0
	})
	added, cancelled := site.origins[0]+"/7-0", site.origins[1]+"/9-0"
	r.Run(0, r.on("ctl", "add", added)...)
	r.Run(0, r.on("why", added)...)
	r.Run(0, r.on("status")...).Says("paused", "Workers")
	r.Run(0, r.on("report")...).Says(filepath.Join(e2e.Out, "report.html"))
	if site.timesAsked(added) > 0 {
		t.Error("a paused worker made a request")
	}
	r.Run(0, r.on("ctl", "add", cancelled)...)
	r.awaitTaken(cancelled)
	r.Run(0, r.on("ctl", "cancel", "*/9-*")...) // most often seen together with the next
	r.Run(0, r.on("ctl", "resume")...)
	site.await("the added seed", func() bool { return site.asked[added] > 0 })

	signal(t, a, os.Interrupt)
	a.Expect(0)
	site.awaitWorkers("b")
	r.Run(0, r.on("ctl", "stop")...)
	b.Expect(0).Says("has been stopped")
	job.Expect(130)
	r.Ended(cancelled, "skipped cancelled")
	e2e.Equal(t, "requests for a URL that was cancelled during the pause", site.timesAsked(cancelled), 0)

	site.end()
	job = r.Start(args...)
	r.awaitSeeded()
	r.worker("c").Expect(0)
	job.Expect(0).Says("Continuing")
	once(t, "the manifest", slices.Collect(maps.Keys(r.Manifest())), append(site.urls(), cancelled))
}

func TestJobWaitsForTheSeedsOfEverySubmitter(t *testing.T) {
	t.Parallel()
	r, site := newRig(t), newFarm(t, 1, 0, e2e.Links())
	early, other, late := site.origins[0]+"/early", site.origins[0]+"/other", site.origins[0]+"/late"
	slow := r.Command(r.on("-p", "download", early, "-")...)
	seeds, err := slow.Cmd.StdinPipe()
	must(t, err)
	r.launch(slow)
	r.worker("a", "--stay")
	r.awaitStatus("the first seed", func(s crawler.Status) bool { return s.Counts.Done == 1 })
	r.Run(2, r.on("retry")...).Says("seeds have not all been read")
	quick := r.Start(r.on("-p", "download", other)...)
	r.awaitStatus("the other's seed", func(s crawler.Status) bool { return s.Counts.Done == 2 })
	r.awaitOrders("{}")
	_, err = io.WriteString(seeds, late+"\n")
	must(t, errors.Join(err, seeds.Close()))
	slow.Expect(0)
	quick.Expect(0)
	allDone(t, r.Manifest(), []string{early, other, late})
}

func TestSeedIsNotAddedToAJobThatIsOver(t *testing.T) {
	t.Parallel()
	r, site := newRig(t), newFarm(t, 1, 0, e2e.Links())
	job := r.Start(r.on(site.origins[0] + "/")...)
	r.awaitSeeded()
	job.Kill()
	r.worker("a").Expect(0)
	r.Run(1, r.on("ctl", "add", site.origins[0]+"/late")...).Says("not running")
}

func TestRetryAndRefreshWithSecretsFromTheWorker(t *testing.T) {
	t.Parallel()
	var mended atomic.Bool
	r, site := newRig(t), newFarm(t, 1, 0, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Header.Get("X-Token") != "hunter2":
			w.WriteHeader(http.StatusForbidden)
		case r.URL.Path == "/late" && !mended.Load():
			w.WriteHeader(http.StatusNotFound)
		default:
			e2e.Links("/late")(w, r)
		}
	})
	seed, late := site.origins[0]+"/", site.origins[0]+"/late"
	r.Run(2, r.on("-H", "X-Token: hunter2", seed)...).Says("never stored", "${VAR}")
	r.Run(2, r.on(strings.Replace(seed, "//", "//me:hunter2@", 1))...).Says("never stored", "${VAR}")

	withPassword := strings.Replace(r.url, "crawl@", "crawl:hunter2@", 1) + "&password=hunter2"
	args := []string{"-H", "X-Token: ${WORKER}", seed, "--cluster", withPassword}
	job := r.Start(args...)
	r.worker("").Expect(2).Says("WORKER is not set")
	worker := r.worker("hunter2", "--stay")
	job.Expect(3)
	r.Ended(late, "failed http-404")
	r.Run(0, r.on("why", late)...).Says("404", seed)

	mended.Store(true)
	r.Run(0, r.on("retry")...)
	r.Ended(late, "done")
	r.Run(0, args...).Says("complete")
	r.Run(0, append(args, "--refresh")...).Says("2 unchanged")
	signal(t, worker, os.Interrupt)
	worker.Expect(0)

	var dump string
	conn := r.connect()
	must(t, conn.QueryRow(t.Context(), `SELECT string_agg(query_to_xml(
		format('SELECT encode(convert_to(t::text, ''UTF8''), ''escape'') FROM %I t', tablename), false, false, '')::text, '')
		FROM pg_tables WHERE schemaname = current_schema`).Scan(&dump))
	if !strings.Contains(dump, "${WORKER}") || strings.Contains(dump, "hunter2") {
		t.Error("the database should hold the variable's name, and not its value")
	}
}

func (r *rig) connect() *pgx.Conn {
	conn, err := pgx.Connect(r.t.Context(), r.url+"&bytea_output=escape")
	must(r.t, err)
	r.t.Cleanup(func() { _ = conn.Close(r.t.Context()) })
	return conn
}

func TestMistakesGetClearMessages(t *testing.T) {
	t.Parallel()
	r, site := newRigOn(t, postgrestest.New(t)), newFarm(t, 1, 0, e2e.Links())
	seed := site.origins[0] + "/"
	r.Run(2, "worker").Says("--cluster")
	r.Run(2, r.on("status")...).Says("no job has been submitted")
	r.Run(2, r.on("--max-pages", "5", seed)...).Says("--max-pages")
	r.Write("local/a.png", e2e.Picture(4, 4))
	for _, profile := range []string{"images", "check"} {
		r.Run(2, r.on("-p", profile, "local")...).Says("local is on this machine")
	}
	r.Run(1, "worker", "--cluster", strings.Replace(r.url, "/postgres?", "/nowhere?", 1)).
		Says(`database "nowhere" does not exist`)

	job := r.Start(r.on(seed)...)
	r.awaitSeeded()
	r.worker("a", "-o", "unshared").Expect(2).Says("whose output is")
	r.Run(2, r.on("-o", "other", seed)...).Says("search_path")
	r.Run(2, r.on("-p", "download", seed)...).Says("holds a site job")
	r.Run(2, seed).Says("give --cluster")
	r.Run(2, "--cluster", r.server.URL(), seed).Says("another database")
	job.Kill()
	_, err := r.connect().Exec(t.Context(), `DROP TABLE river_job CASCADE`)
	must(t, err)
	r.worker("a").Expect(1).Says("cannot use the job queue", "river_job")
	must(t, os.RemoveAll(filepath.Join(r.Path, e2e.Out)))
	r.worker("a").Expect(2).Says("every machine must see the same output")

	_, err = r.connect().Exec(t.Context(), `UPDATE job SET version = version + 1`)
	must(t, err)
	r.worker("a").Expect(1).Says("version", "use a later release")

	r.server.Stop()
	for _, command := range []string{"worker", "status", seed} {
		p := r.Run(1, command, "--cluster", strings.Replace(r.url, "crawl@", "crawl:hunter2@", 1))
		p.Says("cannot reach the database at "+r.server.Address, "refused")
		if strings.Contains(p.Stderr, "hunter2") {
			t.Errorf("the password is shown: %s", p.Stderr)
		}
	}
}

package frontier_test

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"example.com/crawl/storage/frontier"
	"example.com/crawl/storage/frontier/postgrestest"
)

func sharing(t *testing.T, url string, options frontier.PostgresOptions) *fixture {
	return newFixture(t, func() (frontier.DB, error) { return frontier.OpenPostgres(context.Background(), url, options) })
}

func TestPostgres(t *testing.T) {
	t.Parallel()
	server := postgrestest.New(t)
	for name, test := range map[string]func(*testing.T, *postgrestest.Server){
		"many writers": testManyWriters, "permits": testPermits, "eviction": testEviction,
		"lost commit": testLostCommit, "frozen writer": testFrozenWriter, "restart": testRestart, "silence": testSilence,
		"overlapping writes": testOverlappingWrites, "mutual redirects": testMutualRedirects, "read-only": testReadOnly,
		"no parallel plans": testNoParallelPlans,
	} {
		t.Run(name, func(t *testing.T) { test(t, server) })
	}
}

// A parallel plan starts processes each time that it runs, which takes far longer than reading a page of URLs.
func testNoParallelPlans(t *testing.T, server *postgrestest.Server) {
	x := sharing(t, server.URL(), frontier.PostgresOptions{})
	conn := get(x.db.(*frontier.Postgres).Pool().Acquire(x.ctx))(x)
	defer conn.Release()
	get(conn.Exec(x.ctx, `CREATE TABLE numbers (n INTEGER PRIMARY KEY);
		INSERT INTO numbers SELECT generate_series(1, 9999); ANALYZE numbers;
		SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0;
		SET min_parallel_table_scan_size = 0; SET min_parallel_index_scan_size = 0`))(x)
	isParallel := func() bool {
		var plan string
		x.must(conn.QueryRow(x.ctx, `EXPLAIN (FORMAT YAML) SELECT count(*) FROM numbers WHERE n > 0`).Scan(&plan))
		return strings.Contains(plan, "Gather")
	}
	equal(x, "a parallel plan", isParallel(), false)
	get(conn.Exec(x.ctx, `RESET max_parallel_workers_per_gather`))(x)
	equal(x, "a parallel plan with the server's own setting", isParallel(), true)
}

func testManyWriters(t *testing.T, server *postgrestest.Server) {
	url := server.URL()
	var group sync.WaitGroup
	var taken atomic.Int64
	for range 4 {
		group.Go(func() {
			db, err := frontier.OpenPostgres(t.Context(), url, frontier.PostgresOptions{})
			var f *frontier.Frontier
			if err == nil {
				f, err = frontier.Open(t.Context(), db) // they all create the tables at once
			}
			for i := 0; i < 20 && err == nil; i++ {
				var entries []*frontier.Entry
				err = f.Add(t.Context(), frontier.Additions{Links: []frontier.Link{page(fmt.Sprint("a/", i))}})
				if err == nil {
					entries, err = f.Take(t.Context(), []frontier.QueueRange{{Host: "a", Count: 1}})
				}
				taken.Add(int64(len(entries)))
				err = errors.Join(err, f.UpdateJob(t.Context(), func(job *frontier.Job) { job.Round++ }))
			}
			if err != nil || f.Close() != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	db := &fixture{t: t, ctx: t.Context(), open: func() (frontier.DB, error) {
		return frontier.OpenPostgres(t.Context(), url, frontier.PostgresOptions{})
	}}
	db.reopen()
	defer db.Close()
	equal(db, "taken, and rounds", []int{int(taken.Load()), db.Job().Round}, []int{20, 80})
	db.checkCounts()
}

// relay stands between a client and the server. It shows tamper what the client sends,
// and goes on with that connection if it returns true.
func relay(
	t *testing.T, server *postgrestest.Server, url string, tamper func(sent []byte, client, server net.Conn) bool,
) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go func() {
				defer client.Close()
				upstream, err := net.Dial("tcp", server.Address)
				if err != nil {
					return
				}
				defer upstream.Close()
				go func() {
					_, _ = io.Copy(client, upstream)
					_ = client.Close()
				}()
				for sent := make([]byte, 1<<16); err == nil; {
					n, readErr := client.Read(sent)
					if readErr != nil || !tamper(sent[:n], client, upstream) {
						return
					}
					_, err = upstream.Write(sent[:n])
				}
			}()
		}
	}()
	return strings.Replace(url, server.Address, listener.Addr().String(), 1)
}

func testLostCommit(t *testing.T, server *postgrestest.Server) {
	digest := sha256.Sum256([]byte("COMMIT"))
	commitStatement := []byte(hex.EncodeToString(digest[:24])) // pgx names a prepared statement after its text
	for _, arrives := range []bool{true, false} {
		var armed atomic.Bool
		x := sharing(t, relay(t, server, server.URL(), func(sent []byte, client, server net.Conn) bool {
			if !bytes.Contains(sent, commitStatement) || !armed.Swap(false) {
				return true
			}
			_ = client.Close()
			if arrives {
				_, _ = server.Write(sent)
			}
			return false
		}), frontier.PostgresOptions{})
		x.add(page("a/1"), page("a/2"))
		armed.Store(true)
		equal(x, "taken", urlsOf(x.take("a", 1)), []string{"a/1"})
		equal(x, "cut", armed.Load(), false)
		equal(x, "left", x.find("a/2").State, frontier.Pending)
		x.checkCounts()
	}
}

func testFrozenWriter(t *testing.T, server *postgrestest.Server) {
	options := frontier.PostgresOptions{StallTimeout: 500 * time.Millisecond}
	const syncMessage = 5 // bytes, at the end of a pipeline
	for where, withheld := range map[string]func([]byte) int{
		"between statements": func(sent []byte) int { return len(sent) },
		"within a pipeline":  func([]byte) int { return syncMessage },
	} {
		url := server.URL()
		var armed atomic.Bool
		frozen, thaw := make(chan struct{}), make(chan struct{})
		x := sharing(t, url, options)
		slow := sharing(t, relay(t, server, url, func(sent []byte, _, server net.Conn) bool {
			if !bytes.Contains(sent, []byte("a/slow")) || !armed.Swap(false) {
				return true
			}
			_, _ = server.Write(sent[:len(sent)-withheld(sent)])
			close(frozen)
			<-thaw
			return false
		}), options)
		armed.Store(true)
		done := make(chan error)
		go func() { done <- slow.Add(x.ctx, frontier.Additions{Links: []frontier.Link{page("a/slow")}}) }()
		<-frozen
		x.add(page("a/quick"))
		x.must(x.UpdateJob(x.ctx, func(job *frontier.Job) { job.Round++ })) // which waits for every other write
		close(thaw)
		x.must(<-done)
		equal(x, "frozen "+where, urlsOf(x.take("a", 9)), []string{"a/quick", "a/slow"})
	}
}

func testRestart(t *testing.T, server *postgrestest.Server) {
	url, outages := server.URL(), make(chan error, 2)
	x := sharing(t, url, frontier.PostgresOptions{OnOutage: func(err error) { outages <- err }})
	hasty := sharing(t, url, frontier.PostgresOptions{OutageTimeout: time.Millisecond})
	x.add(page("a/1"))
	server.Stop()
	done := make(chan error)
	go func() { done <- x.Add(x.ctx, frontier.Additions{Links: []frontier.Link{page("a/2")}}) }()
	_, gaveUp := hasty.Tally(x.ctx)
	told := <-outages
	x.must(server.Start())
	x.must(errors.Join(<-done, <-outages))
	if !errors.Is(gaveUp, frontier.ErrUnreachable) || !errors.Is(told, frontier.ErrUnreachable) {
		t.Errorf("during the outage: %v and %v", gaveUp, told)
	}
	equal(x, "afterwards", urlsOf(x.take("a", 9)), []string{"a/1", "a/2"})
}

func testSilence(t *testing.T, server *postgrestest.Server) {
	var silent atomic.Bool
	outages, mended := make(chan error, 16), make(chan struct{})
	url := relay(t, server, server.URL()+"&connect_timeout=1", func([]byte, net.Conn, net.Conn) bool {
		if !silent.Load() {
			return true
		}
		<-mended
		return false
	})
	x := sharing(t, url, frontier.PostgresOptions{StallTimeout: 500 * time.Millisecond, OnOutage: func(err error) {
		outages <- err
	}})
	silent.Store(true)
	done := make(chan error)
	go func() { done <- x.Add(x.ctx, frontier.Additions{Links: []frontier.Link{page("a/1")}}) }()
	if told := <-outages; !errors.Is(told, frontier.ErrUnreachable) ||
		!strings.HasSuffix(told.Error(), "no answer in time") {
		t.Errorf("during the silence: %v", told)
	}
	silent.Store(false)
	close(mended)
	x.must(<-done)
	equal(x, "afterwards", urlsOf(x.take("a", 9)), []string{"a/1"})
}

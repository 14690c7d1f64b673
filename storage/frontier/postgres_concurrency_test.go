package frontier_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	"example.com/crawl/storage/frontier"
	"example.com/crawl/storage/frontier/postgrestest"
)

// Writers find the same URLs in different orders and at different depths.
func testOverlappingWrites(t *testing.T, server *postgrestest.Server) {
	const writers, urls = 4, 200
	url := server.URL()
	x := sharing(t, url, frontier.PostgresOptions{})
	var group errgroup.Group
	for writer := range writers {
		other, random := sharing(t, url, frontier.PostgresOptions{}), rand.New(rand.NewPCG(1, uint64(writer)))
		group.Go(func() (err error) {
			for round := 3; round > 0 && err == nil; round-- {
				var batch frontier.Additions
				for _, n := range random.Perm(urls) {
					link := page(fmt.Sprintf("host%d/%d", n%7, n))
					link.Depth = writers*round + (writer+n)%writers
					batch.Links = append(batch.Links, link)
				}
				err = errors.Join(other.Add(x.ctx, batch), other.EditNote(x.ctx, "n", func(s string) string { return s + "x" }))
			}
			return err
		})
	}
	x.must(group.Wait())
	depths := map[int]int{}
	for record, err := range x.Records(x.ctx) {
		x.must(err)
		depths[record.Depth]++
	}
	equal(x, "URLs by depth", depths, map[int]int{writers: urls})
	equal(x, "edits of the note", len(get(x.Note(x.ctx, "n"))(x)), 3*writers)
	x.checkCounts()
}

func testMutualRedirects(t *testing.T, server *postgrestest.Server) {
	url := server.URL()
	x, y := sharing(t, url, frontier.PostgresOptions{}), sharing(t, url, frontier.PostgresOptions{})
	for round := range 3 { // from the second on, the statements are prepared and the two meet
		a, b := page(fmt.Sprint("a/", round)), page(fmt.Sprint("b/", round))
		x.add(a, b)
		fromA, fromB := x.take("a", 1)[0].ID, x.take("b", 1)[0].ID
		var toB int64
		var group errgroup.Group
		group.Go(func() (err error) {
			toB, err = x.Redirect(x.ctx, fromA, b)
			return err
		})
		toA := get(y.Redirect(x.ctx, fromB, a))(x)
		x.must(group.Wait())
		equal(x, "exactly one must follow the loop itself", toA == 0, toB != 0)
	}
}

func testReadOnly(t *testing.T, server *postgrestest.Server) {
	url, outages := server.URL(), make(chan error, 16)
	x := sharing(t, url, frontier.PostgresOptions{OnOutage: func(err error) { outages <- err }})
	admin := get(pgx.Connect(x.ctx, url))(x)
	defer admin.Close(x.ctx)
	get(admin.Exec(x.ctx, `ALTER DATABASE postgres SET default_transaction_read_only = on`))(x)
	get(admin.Exec(x.ctx,
		`SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity WHERE application_name = 'crawl'`))(x)
	done := make(chan error)
	go func() { done <- x.Add(x.ctx, frontier.Additions{Links: []frontier.Link{page("a/1")}}) }()
	equal(x, "reported", errors.Is(<-outages, frontier.ErrUnreachable), true)
	get(admin.Exec(x.ctx, `ALTER DATABASE postgres RESET default_transaction_read_only`))(x)
	x.must(errors.Join(<-done, <-outages))
	equal(x, "afterwards", urlsOf(x.take("a", 9)), []string{"a/1"})
}

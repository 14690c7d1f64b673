package frontier_test

import "example.com/crawl/storage/frontier"

func testListings(x *fixture) {
	source := frontier.Source{Name: "/t.csv", Label: "t.csv"}
	link := func(key string, line int) frontier.Link {
		return frontier.Link{
			URL: "http://a.test/1", Host: "a.test", State: frontier.Pending, Reach: frontier.Reach{Roles: frontier.Seed},
			Row: &frontier.Row{Key: key, Position: -1}, Place: &frontier.Place{Source: source.ID(), Line: line},
		}
	}
	claim := frontier.Claim{Name: "a.jpg", Owner: 7}
	x.must(x.Add(x.ctx, frontier.Additions{
		Links: []frontier.Link{link("A", 2), link("B", 3)}, Reserve: []frontier.Claim{claim}, Source: &source,
	}))
	var listings []frontier.Listing
	for listing, err := range x.Listings(x.ctx, source.ID()) {
		x.must(err)
		listings = append(listings, listing)
	}
	equal(x, "listings", len(listings), 2)
	x.must(x.Update(x.ctx, []int64{listings[0].EntryID}, func(e *frontier.Entry) {
		e.State, e.Result.Outputs = frontier.Failed, []frontier.Output{{Path: "A.jpg"}, {Path: "B.jpg"}}
	}))
	find := func() frontier.Record {
		record, _, err := x.Find(x.ctx, "http://a.test/1")
		x.must(err)
		return record
	}
	unlisted := func(e *frontier.Entry) { e.State = frontier.Skipped }

	withdrawals := get(x.PlanWithdrawals(x.ctx, listings))(x)
	withdrawals[0].DropsRow, withdrawals[0].Owner, withdrawals[0].Paths = true, claim.Owner, []string{"A.jpg"}
	x.must(x.Withdraw(x.ctx, withdrawals[:1], unlisted))
	equal(x, "rows left", find().InputLines, []frontier.InputLine{{Input: "t.csv", Line: 3, RowKey: "B"}})
	equal(x, "outputs left", find().Result.Outputs, []frontier.Output{{Path: "B.jpg"}})
	claim.Owner++
	equal(x, "holder of the freed name", get(x.Claim(x.ctx, []frontier.Claim{claim}))(x)[0], claim)
	equal(x, "state with a row left", find().State, frontier.Failed)

	x.must(x.Withdraw(x.ctx, withdrawals[1:], unlisted))
	equal(x, "state with none", find().State, frontier.Skipped)
}

func testAdoptedRows(x *fixture) {
	row := frontier.Link{URL: "http://a.test/1", Host: "a.test", State: frontier.Pending, Row: &frontier.Row{Key: "A"}}
	bad := frontier.Link{URL: "no url", State: frontier.Failed, Reach: frontier.Reach{Roles: frontier.Seed}}
	x.must(x.Add(x.ctx, frontier.Additions{Links: []frontier.Link{row, bad}, Source: &frontier.Source{Name: "old"}}))
	x.sql(`UPDATE sources SET id = 0`)
	source := frontier.Source{Name: "new"}
	equal(x, "adopted", get(x.AdoptRows(x.ctx, "old", source))(x), true)
	var keys []string
	for listing, err := range x.Listings(x.ctx, source.ID()) {
		x.must(err)
		keys = append(keys, listing.RequestKey)
	}
	equal(x, "listings", keys, []string{row.URL, bad.URL})
}

func testLeftOutSamples(x *fixture) {
	for number := range int64(3) {
		x.must(x.Repack(x.ctx, number))
		x.must(x.Packed(x.ctx, frontier.Shard{Number: number, Version: 1}, "files"))
	}
	const target = 9
	equal(x, "common", get(x.SaveRedirects(x.ctx, 0, map[int64]int64{1: target}, 2))(x)[target], false)
	equal(x, "common", get(x.SaveRedirects(x.ctx, 1, map[int64]int64{2: target}, 2))(x)[target], true)
	x.must(x.SaveSummary(x.ctx, 1, []byte{0, 0xff}))
	x.must(x.SaveSummary(x.ctx, 1, []byte{0, 0xff}))
	x.must(x.SaveSummary(x.ctx, 0, nil))
	equal(x, "shards to pack again", get(x.UnpackedShards(x.ctx))(x), []frontier.Shard{{Number: 0, Version: 2},
		{Number: 2, Version: 2}})

	var read []string
	for summary, err := range x.SummariesBefore(x.ctx, 2) {
		x.must(err)
		read = append(read, string(summary))
	}
	for shard, err := range x.PackedShards(x.ctx) {
		x.must(err)
		read = append(read, shard.Files)
	}
	equal(x, "summaries and files", read, []string{"\x00\xff", "files", "files", "files"})
}

package frontier

import (
	"context"
	"maps"
	"slices"
)

// Link is one way in which a URL was found.
type Link struct {
	URL     string
	Request Request
	// Host is the URL's host and port. It is empty only for text that is no URL.
	Host string
	// State is Pending for a URL to fetch. Unfollowed and Failed record a URL that is
	// not to be fetched, for Cause and Reason, and never change one that is.
	State  State
	Cause  Cause
	Reason string
	Reach
	Parent   int64
	Hops     int
	Referrer string

	Options *SeedOptions
	Row     *Row
	// EnoughRows, if positive, says that Row asks nothing new of a URL which has this many rows already.
	EnoughRows int
	// Place is set for a seed that an input lists.
	Place *Place
}

// Additions are what one call to Add stores, all or nothing.
type Additions struct {
	Links []Link
	// Unchanged holds the ids of the pages whose links are carried.
	Unchanged []int64
	// Named lists hosts that the user named.
	Named []string
	// Reserve holds names for owners who come in a fixed order, so that which of
	// them gets a contested name does not depend on who finishes first.
	Reserve []Claim
	// Source, if set, is how far an input has been read once the links are in.
	Source *Source
}

// Add stores links. A URL that is known already keeps its lowest depth, its highest
// priority and all of its roles, and is queued again if that gives it more to do.
func (f *Frontier) Add(ctx context.Context, additions Additions) error {
	return f.writeConcurrently(ctx, func(c *change) error {
		if slices.ContainsFunc(additions.Links, func(link Link) bool { return link.Parent != 0 }) {
			c.stopCarrying()
		}
		if _, err := c.add(additions.Links); err != nil {
			return err
		}
		if err := c.carry(additions.Unchanged); err != nil {
			return err
		}
		for _, host := range additions.Named {
			c.host(host).named = true
		}
		if _, err := claim(c, additions.Reserve); err != nil {
			return err
		}
		return saveSource(c, additions.Source)
	})
}

// add returns the id of each link's entry.
func (c *change) add(links []Link) ([]int64, error) {
	ids, fresh, err := c.insert(links)
	if err != nil {
		return nil, err
	}
	known, err := c.findKnown(links, fresh)
	if err != nil {
		return nil, err
	}
	for i := range links {
		if !fresh[i] {
			ids[i] = known[links[i].Key()].ID
		}
	}
	newRow, err := c.insertRows(links, ids)
	if err != nil {
		return nil, err
	}
	if err := c.lockChanging(known, links, fresh, newRow); err != nil {
		return nil, err
	}
	changed := map[int64]*Entry{}
	for i := range links {
		if fresh[i] {
			continue
		}
		e := known[links[i].Key()]
		if enough := links[i].EnoughRows; newRow[i] && enough > 0 && e.rowCount >= enough {
			e.rowCount++
			changed[e.ID], newRow[i], c.job.Complete = e, false, false
		}
		if c.merge(e, &links[i], newRow[i]) {
			changed[e.ID] = e
		}
	}
	return ids, rewrite(c, slices.Collect(maps.Values(changed)))
}

// findKnown returns, by key, the entries of the links that were not fresh.
func (c *change) findKnown(links []Link, fresh []bool) (map[string]*Entry, error) {
	known := map[string]*Entry{}
	for i := range links {
		if !fresh[i] {
			known[links[i].Key()] = nil
		}
	}
	found, err := lookUp(c, entryByKey, slices.Collect(maps.Keys(known))...)
	if err != nil {
		return nil, err
	}
	for _, e := range found {
		known[e.Key()] = e
	}
	return known, nil
}

// insertRows stores the links' input rows, and says which of them are new.
func (c *change) insertRows(links []Link, ids []int64) (newRow []bool, err error) {
	var withRow []int
	for i := range links {
		if links[i].Row != nil {
			withRow = append(withRow, i)
		}
	}
	if err := savePlaces(c, links, ids); err != nil {
		return nil, err
	}
	stored, err := c.Exec(`INSERT INTO input_rows (url_id, row_key, position, caption, columns)
		VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING`, len(withRow), func(n int) []any {
		row := links[withRow[n]].Row
		return []any{ids[withRow[n]], row.Key, row.Position, row.Caption, string(row.Columns)}
	})
	if err != nil {
		return nil, err
	}
	newRow = make([]bool, len(links))
	for n, i := range withRow {
		newRow[i] = stored[n]
		if stored[n] {
			c.touchShard(links[i].Row.Position)
		}
	}
	return newRow, nil
}

// lockChanging locks the known entries that the links would change, and reads them again. The others need no lock: a
// reach only widens, so a link that adds nothing now adds nothing later. Most links are of that kind.
func (c *change) lockChanging(known map[string]*Entry, links []Link, fresh, newRow []bool) error {
	if c.shared == nil {
		return nil
	}
	trial, changing := newChange(nil, c.job, nil), map[int64]bool{}
	for i := range links {
		if fresh[i] {
			continue
		}
		e := *known[links[i].Key()]
		if trial.merge(&e, &links[i], newRow[i]) {
			changing[e.ID] = true
		}
	}
	locked, err := lookUp(c, c.locking(entryByID), slices.Sorted(maps.Keys(changing))...)
	if err != nil {
		return err
	}
	for _, e := range locked {
		known[e.Key()] = e
	}
	return nil
}

// newIDs returns n ids that no entry has, in ascending order.
func (c *change) newIDs(n int) ([]int64, error) {
	if c.shared != nil {
		return collect(c, `SELECT nextval('url_ids') FROM generate_series(1, $1::bigint)`, scanValue[int64], n)
	}
	last, err := collect(c, `SELECT coalesce(max(id), 0) FROM urls`, scanValue[int64])
	if err != nil {
		return nil, err
	}
	ids := make([]int64, n)
	for i := range ids {
		ids[i] = last[0] + 1 + int64(i)
	}
	return ids, nil
}

// insert stores the links whose URLs are unknown, and says which those were.
func (c *change) insert(links []Link) (ids []int64, fresh []bool, err error) {
	if len(links) == 0 {
		return nil, nil, nil
	}
	ids, err = c.newIDs(len(links))
	if err != nil {
		return nil, nil, err
	}
	args := func(i int) []any {
		link := &links[i]
		rows, options, result, request := 0, "", "", ""
		if !link.Request.IsZero() {
			request = encode(&link.Request)
		}
		if link.Row != nil {
			rows = 1
		}
		if link.Options != nil {
			options = encode(link.Options)
		}
		if link.State != Pending {
			result = encode(&Result{Cause: link.Cause, Reason: link.Reason})
		}
		return []any{ids[i], link.Key(), link.Host, string(link.State), link.Depth, link.Priority,
			int(link.Roles), link.Root, link.Parent, link.Hops, c.job.Pass, rows, options, result, request, link.Referrer}
	}
	fresh, err = bulkWrite[string]{
		statement: `INSERT INTO urls (id, request_key, host, state, depth, priority, roles, root, parent, hops, pass,
				row_count, orders, result, request, referrer)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16) ON CONFLICT DO NOTHING`,
		keyColumn: "request_key",
		key:       func(i int) string { return links[i].Key() },
		args:      args,
	}.exec(c, len(links))
	for i := range fresh {
		if fresh[i] {
			c.enter(&Entry{Host: links[i].Host, State: links[i].State, Reach: links[i].Reach})
			c.job.Complete = false
			c.stopCarrying()
		}
	}
	return ids, fresh, err
}

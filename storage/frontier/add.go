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
	Parent int64
	Hops   int

	Options *SeedOptions
	Row     *Row
}

// Batch is what one call to Add stores, all or nothing.
type Batch struct {
	Links []Link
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
func (f *Frontier) Add(ctx context.Context, batch Batch) error {
	return f.write(ctx, func(c *change) error {
		if _, err := c.add(batch.Links); err != nil {
			return err
		}
		for _, host := range batch.Named {
			c.host(host).named = true
		}
		if _, err := claim(c, batch.Reserve); err != nil {
			return err
		}
		return saveSource(c, batch.Source)
	})
}

// add returns the id of each link's entry.
func (c *change) add(links []Link) ([]int64, error) {
	ids, fresh, err := c.insert(links)
	if err != nil {
		return nil, err
	}
	known := map[string]*Entry{}
	for i, link := range links {
		if !fresh[i] {
			known[link.Key()] = nil
		}
	}
	found, err := lookUp(c, entryByKey, slices.Collect(maps.Keys(known))...)
	if err != nil {
		return nil, err
	}
	for _, e := range found {
		known[e.Key()] = e
	}
	var withRow []int
	for i, link := range links {
		if !fresh[i] {
			ids[i] = known[link.Key()].ID
		}
		if link.Row != nil {
			withRow = append(withRow, i)
		}
	}
	stored, err := c.Exec(`INSERT INTO input_rows (url_id, row_key, position, caption, columns)
		VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING`, len(withRow), func(n int) []any {
		row := links[withRow[n]].Row
		return []any{ids[withRow[n]], row.Key, row.Position, row.Caption, string(row.Columns)}
	})
	if err != nil {
		return nil, err
	}
	newRow := make([]bool, len(links))
	for n, i := range withRow {
		newRow[i] = stored[n]
		if stored[n] {
			c.touchShard(links[i].Row.Position)
		}
	}

	touched := map[int64]*Entry{}
	for i := range links {
		if e := known[links[i].Key()]; !fresh[i] && c.merge(e, &links[i], newRow[i]) {
			touched[e.ID] = e
		}
	}
	return ids, rewrite(c, slices.Collect(maps.Values(touched)))
}

// insert stores the links whose URLs are unknown, and says which those were.
func (c *change) insert(links []Link) (ids []int64, fresh []bool, err error) {
	if len(links) == 0 {
		return nil, nil, nil
	}
	var last int64
	if err := query(c, `SELECT coalesce(max(id), 0) FROM urls`, func(r Scanner) error { return r.Scan(&last) }); err != nil {
		return nil, nil, err
	}
	ids = make([]int64, len(links))
	fresh, err = c.Exec(`INSERT INTO urls
		(id, request_key, host, state, depth, priority, roles, root, parent, hops, pass, row_count, orders, result, request)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15)
		ON CONFLICT DO NOTHING`, len(links), func(i int) []any {
		link := &links[i]
		ids[i] = last + 1 + int64(i)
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
			int(link.Roles), link.Root, link.Parent, link.Hops, c.job.Pass, rows, options, result, request}
	})
	for i := range fresh {
		if fresh[i] {
			c.enter(&Entry{Host: links[i].Host, State: links[i].State, Reach: links[i].Reach})
			c.job.Complete = false
		}
	}
	return ids, fresh, err
}

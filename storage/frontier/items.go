package frontier

import (
	"cmp"
	"context"
	"iter"
	"slices"
)

// Conditions on the table urls.
const (
	keepsItems  = `urls.state NOT IN ('skipped', 'redirected')`
	isLaterPage = `urls.request LIKE '{"list":%'`
)

// Items yields the items that a rule found, page by page in the order of their URLs, in which numbers go by their size.
// The later pages of a list follow its first page, in the order of the paging. A page that failed in a refresh keeps
// the items that it had; one that is skipped has none.
func (f *Frontier) Items(ctx context.Context, rule string) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		later, err := f.laterPages(ctx)
		if err != nil {
			yield(nil, err)
			return
		}
		// yieldLater yields the items of the first later page, and reports whether to go on.
		yieldLater := func() bool {
			items, err := read(ctx, f.db, `SELECT item FROM items WHERE place = $1 AND rule = $2 ORDER BY position`,
				scanValue[[]byte], later[0].place, rule)
			later = later[1:]
			if err != nil {
				yield(nil, err)
				return false
			}
			return !slices.ContainsFunc(items, func(item []byte) bool { return !yield(item, nil) })
		}
		for row, err := range f.itemsByURL(ctx, rule) {
			for len(later) > 0 && later[0].listPlace < row.place {
				if !yieldLater() {
					return
				}
			}
			if !yield(row.item, err) {
				return
			}
		}
		for len(later) > 0 {
			if !yieldLater() {
				return
			}
		}
	}
}

type itemRow struct {
	place    string
	position int64
	item     []byte
}

// itemsByURL yields a rule's items, less those on the later pages of lists.
func (f *Frontier) itemsByURL(ctx context.Context, rule string) iter.Seq2[itemRow, error] {
	return paged(func(last itemRow) ([]itemRow, error) {
		return read(ctx, f.db, `SELECT items.place, items.position, items.item FROM items JOIN urls ON urls.id = items.url_id
			WHERE (items.place, items.position) > ($1, $2) AND items.rule = $3 AND `+keepsItems+` AND NOT `+isLaterPage+`
			ORDER BY items.place, items.position LIMIT $4`, func(r Scanner) (next itemRow, err error) {
			err = r.Scan(&next.place, &next.position, &next.item)
			return next, err
		}, last.place, last.position, rule, pageSize)
	})
}

// laterPage is a page of a list other than its first.
type laterPage struct {
	listPlace, place string
	number           int
}

// laterPages returns the later pages of all lists, in the order of their items.
func (f *Frontier) laterPages(ctx context.Context) ([]laterPage, error) {
	pages, err := read(ctx, f.db, `SELECT request_key, request FROM urls WHERE `+isLaterPage+` AND `+keepsItems,
		func(r Scanner) (laterPage, error) {
			var key, stored string
			if err := r.Scan(&key, &stored); err != nil {
				return laterPage{}, err
			}
			var request Request
			err := decode(stored, &request)
			return laterPage{listPlace: sortKey(request.List), place: sortKey(key), number: request.Page}, err
		})
	slices.SortFunc(pages, func(a, b laterPage) int {
		return cmp.Or(cmp.Compare(a.listPlace, b.listPlace), cmp.Compare(a.number, b.number), cmp.Compare(a.place, b.place))
	})
	return pages, err
}

// ItemRules returns the rules that have items, in order of their names. It reads all items.
func (f *Frontier) ItemRules(ctx context.Context) ([]string, error) {
	return read(ctx, f.db, `SELECT DISTINCT rule FROM items ORDER BY rule`, scanValue[string])
}

// FirstItem returns the first item of a rule on the page with a key. It is nil if [Frontier.Items] would yield none.
func (f *Frontier) FirstItem(ctx context.Context, key, rule string) ([]byte, error) {
	return readValue[[]byte](ctx, f.db, `SELECT items.item FROM items JOIN urls ON urls.id = items.url_id
		WHERE items.place = $1 AND items.rule = $2 AND `+keepsItems+`
		ORDER BY items.position LIMIT 1`, sortKey(key), rule)
}

// CountPagesWithItems returns how many pages have an item of a rule.
func (f *Frontier) CountPagesWithItems(ctx context.Context, rule string) (int64, error) {
	return readValue[int64](ctx, f.db, `SELECT count(DISTINCT url_id) FROM items JOIN urls ON urls.id = items.url_id
		WHERE items.rule = $1 AND `+keepsItems, rule)
}

// ItemsOf returns the items of the page with a key, in their order.
func (f *Frontier) ItemsOf(ctx context.Context, key string) ([]Item, error) {
	return read(ctx, f.db, itemsOfPage, scanItem, sortKey(key))
}

const itemsOfPage = `SELECT rule, item FROM items WHERE place = $1 ORDER BY position`

func scanItem(r Scanner) (item Item, err error) {
	err = r.Scan(&item.Rule, &item.JSON)
	return item, err
}

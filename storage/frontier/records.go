package frontier

import (
	"context"
	"iter"
	"strconv"
	"sync"
)

// pageSize is how many rows an iterator reads in one transaction. Between pages the
// database is free, so the loop's body may use the frontier, though
// what it changes in rows still to come may not be seen.
const pageSize = 512

// Record is an entry as reports show it.
type Record struct {
	*Entry
	// ParentKey is the key of the entry that led to this one, or "".
	ParentKey string
	// Final is the entry at the end of the redirects that begin here, or the entry
	// itself if it is not Redirected. Its state and result stand for both.
	Final *Entry
	// InputLines holds the first rows that ask for a seed that failed or was skipped.
	InputLines []InputLine

	raw *rawEntry
}

const recordQuery = `SELECT ` + entryColumns + `, coalesce(parents.request_key, '')
	FROM urls LEFT JOIN urls AS parents ON parents.id = urls.parent WHERE `

func (f *Frontier) selectRecords(ctx context.Context, clauses string, args ...any) ([]Record, error) {
	records, err := f.selectRawRecords(ctx, clauses, args...)
	for i := 0; i < len(records) && err == nil; i++ {
		err = records[i].raw.decode()
	}
	return records, err
}

// selectRawRecords is selectRecords without the decoding, which need not hold up the database.
func (f *Frontier) selectRawRecords(ctx context.Context, clauses string, args ...any) ([]Record, error) {
	var records []Record
	err := f.db.Read(ctx, func(tx Tx) (err error) {
		var parent string
		reader := newEntryReader(&parent)
		records, err = collect(tx, recordQuery+clauses, func(r Scanner) (Record, error) {
			s, err := reader.readRaw(r)
			return Record{Entry: &s.Entry, ParentKey: parent, Final: &s.Entry, raw: s}, err
		}, args...)
		for i := 0; i < len(records) && err == nil; i++ {
			err = resolveRedirects(tx, &records[i])
		}
		if err != nil {
			return err
		}
		return loadInputLines(tx, records)
	})
	return records, err
}

func resolveRedirects(tx Tx, record *Record) error {
	if record.State != Redirected {
		return nil
	}
	chain, err := follow(tx, entryByID, record.Entry)
	for _, e := range chain {
		record.Final = e
		if e.State != Redirected {
			break
		}
	}
	return err
}

// Records yields every entry in order of arrival, or only those in one of the given states.
func (f *Frontier) Records(ctx context.Context, states ...State) iter.Seq2[Record, error] {
	only := ""
	for _, state := range states {
		only += `, '` + string(state) + `'`
	}
	if only != "" {
		only = ` AND urls.state IN (` + only[2:] + `)`
	}
	return f.recordsWhere(ctx, only)
}

// UnreachedRecords yields the entries that the present pass has not reached, in order of arrival.
func (f *Frontier) UnreachedRecords(ctx context.Context) iter.Seq2[Record, error] {
	return f.recordsWhere(ctx, ` AND urls.pass < `+strconv.Itoa(f.Job().Pass))
}

// IndexRecords yields the entries whose keys end in /index.html, in order of arrival.
func (f *Frontier) IndexRecords(ctx context.Context) iter.Seq2[Record, error] {
	return f.recordsWhere(ctx, ` AND substr(urls.request_key, length(urls.request_key) - 10) = '/index.html'`)
}

// FeedRecords yields the sitemaps and feeds that the present pass has read, or has taken, in order of arrival.
func (f *Frontier) FeedRecords(ctx context.Context) iter.Seq2[Record, error] {
	isTaken := `urls.state = 'taken' AND urls.roles & ` + strconv.Itoa(int(Feed)) + ` <> 0`
	return f.recordsWhere(ctx, ` AND urls.pass = `+strconv.Itoa(f.Job().Pass)+
		` AND (urls.result LIKE '%"seed_scopes":%' OR `+isTaken+`)`)
}

// recordsWhere takes a condition that starts with AND, or "".
func (f *Frontier) recordsWhere(ctx context.Context, condition string) iter.Seq2[Record, error] {
	undecoded := paged(func(last Record) ([]Record, error) {
		var after int64
		if last.Entry != nil {
			after = last.ID
		}
		return f.selectRawRecords(ctx, `urls.id > $1`+condition+` ORDER BY urls.id LIMIT $2`, after, pageSize)
	})
	return func(yield func(Record, error) bool) {
		for record, err := range undecoded {
			if err == nil {
				err = record.raw.decode()
			}
			if !yield(record, err) || err != nil {
				return
			}
		}
	}
}

// Find returns the record with a key, which for a plain GET is its URL, if the job knows it.
func (f *Frontier) Find(ctx context.Context, key string) (Record, bool, error) {
	records, err := f.selectRecords(ctx, `urls.request_key = $1`, key)
	if err != nil || len(records) == 0 {
		return Record{}, false, err
	}
	return records[0], true, nil
}

// paged yields what next returns, given the last value so far, until a page is short.
// Each page is read while the one before it is being yielded.
func paged[T any](next func(last T) ([]T, error)) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		var none T
		var reading sync.WaitGroup
		defer reading.Wait()
		ahead, err := next(none)
		for err == nil && len(ahead) > 0 {
			page := ahead
			ahead = nil
			if len(page) == pageSize {
				reading.Go(func() { ahead, err = next(page[pageSize-1]) })
			}
			for _, value := range page {
				if !yield(value, nil) {
					return
				}
			}
			reading.Wait()
		}
		if err != nil {
			yield(none, err)
		}
	}
}

// Seeds returns up to limit seeds whose URLs start with prefix.
func (f *Frontier) Seeds(ctx context.Context, prefix string, limit int) (seeds []*Entry, err error) {
	err = f.db.Read(ctx, func(tx Tx) error {
		// URLs are ASCII, and end before DEL. SQLite has an index of whole URLs, and
		// PostgreSQL, whose keys are short, one of how seeds begin.
		seeds, err = selectEntries(tx, `SELECT `+entryColumns+` FROM urls 
			WHERE request_key >= $1 AND request_key < $2 AND `+isSeed+`
			AND `+urlStart+` BETWEEN substr($1, 1, 512) AND $2 LIMIT $3`, prefix, prefix+"\x7f", limit)
		return err
	})
	return seeds, err
}

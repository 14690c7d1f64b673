package extract

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"iter"
	"slices"

	"example.com/crawl/pipeline/extract/internal/rawjson"
)

// Store is what a job has stored, as far as rows are made from it.
type Store interface {
	// Items yields the stored items of a rule, in the order of their file.
	Items(rule string) iter.Seq2[[]byte, error]
	// Detail returns the item that is stored under name with the page that link led to. It is nil if the page gave
	// none. The error is [ErrNotFetched] if the job does not have the page.
	Detail(link, name string) ([]byte, error)
	// Download returns the paths of the files that were made of a download, or none if it failed.
	Download(Download) ([]string, error)
}

// ErrNotFetched is how a [Store] tells of a detail page that failed or was skipped.
var ErrNotFetched = errors.New("the detail page was not fetched")

// RowCounts tells what happened while the rows of one rule were made.
type RowCounts struct {
	// Rows were kept. Repeated were dropped for their key, and Incomplete for a required field of their detail page.
	Rows, Repeated, Incomplete int
	// Of the rows kept, NoLink had no link to a detail page, the page of DetailFailed was not fetched, and that of
	// DetailEmpty gave no value.
	NoLink, DetailFailed, DetailEmpty int
	// Unreadable counts the rows whose detail page had a value that could not be read and was not yet reported.
	Unreadable      int
	FirstUnreadable string
	// DownloadsFailed counts the files that were not saved, and Unnamed those that were not even fetched because
	// their name needs a value that the row lacks.
	DownloadsFailed, Unnamed int
	FirstUnnamed             error
	// Empty counts, for each of the rule's own fields in order, the rows in which it has no value.
	Empty []int
	// EmptyFields names the fields that had no value in any row.
	EmptyFields []string
}

// Rows yields the finished rows of a rule: its items joined with their detail pages, without repeated keys, and with
// paths in place of downloads. Each is a JSON object with the keys of [Extractor.Columns], and is valid until the
// next. counts is set when the last has been yielded.
func (x *Extractor) Rows(name string, store Store, counts *RowCounts) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		m := newRowMaker(x.rule(name), store)
		for item, err := range store.Items(name) {
			var row []byte
			if err == nil {
				row, err = m.make(item)
			}
			if (row != nil || err != nil) && !yield(row, err) {
				return
			}
		}
		*counts = m.finish()
	}
}

// rowMaker makes the rows of one rule.
type rowMaker struct {
	rule    *rule
	columns []*field
	store   Store
	counts  RowCounts
	keys    map[[16]byte]struct{}
	// filled holds the fields that have had a value, and unfilled is the number of the others.
	filled   map[*field]bool
	unfilled int
	// changes is set if a row is more than its stored item.
	changes bool
	values  row
	out     []byte
}

// row holds the values of one row by column name.
type row map[string]rawjson.Value

func newRowMaker(r *rule, store Store) *rowMaker {
	m := &rowMaker{
		rule: r, columns: r.columns(), store: store,
		keys: map[[16]byte]struct{}{}, filled: map[*field]bool{}, values: row{},
	}
	m.changes = r.detail != nil || slices.ContainsFunc(m.columns, func(f *field) bool { return f.download != nil })
	m.counts.Empty = make([]int, len(m.columns))
	m.unfilled = len(m.emptyFields(m.columns, true))
	return m
}

func (r row) add(object []byte) {
	rawjson.Trusted(string(object)).ForEach(func(key, value rawjson.Value) bool {
		r[key.Str] = value
		return true
	})
}

// make returns the row of a stored item, or nil if it is dropped.
func (m *rowMaker) make(item []byte) ([]byte, error) {
	if !m.changes && m.rule.Key == nil && m.unfilled == 0 && !mayHaveEmptyValue(item) {
		m.counts.Rows++
		return item, nil
	}
	clear(m.values)
	m.values.add(item)
	var gap *int // the count to raise if the row is kept without its detail
	if m.rule.detail != nil {
		var err error
		gap, err = m.joinDetail()
		if err != nil {
			return nil, err
		}
		if gap != &m.counts.DetailFailed && slices.ContainsFunc(m.rule.detail.fields, m.lacks) {
			m.counts.Incomplete++
			return nil, nil
		}
	}
	if m.isRepeated() {
		m.counts.Repeated++
		return nil, nil
	}
	m.counts.Rows++
	if gap != nil {
		*gap++
	}
	for i, f := range m.columns {
		value := m.values[f.Name]
		if !hasValue(value) {
			m.counts.Empty[i]++
		} else if m.unfilled > 0 {
			m.noteValue(f, value)
		}
	}
	if !m.changes {
		return item, nil
	}
	return m.write()
}

// joinDetail adds the values of the row's detail page. If there are none, it returns the count that says why.
func (m *rowMaker) joinDetail() (*int, error) {
	link := m.values[detailLinkKey].Str
	if link == "" {
		return &m.counts.NoLink, nil
	}
	detail, err := m.store.Detail(link, DetailName(m.rule.Name))
	switch {
	case errors.Is(err, ErrNotFetched):
		return &m.counts.DetailFailed, nil
	case err != nil:
		return nil, err
	case detail == nil:
		return &m.counts.DetailEmpty, nil
	}
	m.values.add(detail)
	if problem := m.values[unreadableKey].Str; problem != "" {
		m.counts.Unreadable++
		m.counts.FirstUnreadable = cmp.Or(m.counts.FirstUnreadable, problem)
	}
	return nil, nil
}

func hasValue(v rawjson.Value) bool { return !rawjson.IsNull(v) && v.Raw != "[]" && v.Raw != `""` }

// mayHaveEmptyValue is a quick test that is true if hasValue is false for any member of an item.
func mayHaveEmptyValue(item []byte) bool {
	return bytes.Contains(item, []byte(":null")) || bytes.Contains(item, []byte(":[]")) ||
		bytes.Contains(item, []byte(`:""`))
}

// lacks reports whether f is required and has no value in the current row.
func (m *rowMaker) lacks(f *field) bool { return f.Required && !hasValue(m.values[f.Name]) }

// isRepeated reports whether an earlier row had the current row's key. A row with no key at all is never repeated.
func (m *rowMaker) isRepeated() bool {
	key, known := m.out[:0], false
	for _, name := range m.rule.Key {
		key = append(append(key, m.values[name].Raw...), ',')
		known = known || hasValue(m.values[name])
	}
	m.out = key
	if !known {
		return false
	}
	sum := sha256.Sum256(key)
	before := len(m.keys)
	m.keys[[16]byte(sum[:16])] = struct{}{}
	return len(m.keys) == before
}

// noteValue records that f, and the fields nested in it, have had a value.
func (m *rowMaker) noteValue(f *field, v rawjson.Value) {
	if hasValue(v) && !m.filled[f] {
		m.filled[f] = true
		m.unfilled--
	}
	for _, inner := range f.fields {
		rawjson.Elements(v, func(nested rawjson.Value) bool {
			m.noteValue(inner, rawjson.Member(nested, inner.Name))
			return true
		})
	}
}

// emptyFields names the fields that have had no value. Unless all is set, it leaves out those nested in such a field.
func (m *rowMaker) emptyFields(fields []*field, all bool) (labels []string) {
	for _, f := range fields {
		if !m.filled[f] {
			labels = append(labels, f.label())
		}
		if m.filled[f] || all {
			labels = append(labels, m.emptyFields(f.fields, all)...)
		}
	}
	return labels
}

func (m *rowMaker) write() (_ []byte, err error) {
	out := append(append(m.out[:0], `{"`+PageURLKey+`":`...), m.values[PageURLKey].Raw...)
	for _, f := range m.columns {
		out = append(append(out, ','), f.key...)
		switch v := m.values[f.Name]; {
		case rawjson.IsNull(v):
			out = append(out, "null"...)
		case f.download == nil:
			out = append(out, v.Raw...)
		default:
			out, err = m.appendPaths(out, f)
			if err != nil {
				return nil, err
			}
		}
	}
	out = append(out, '}')
	m.out = out
	return out, nil
}

func (m *rowMaker) finish() RowCounts {
	if m.counts.Rows > 0 {
		m.counts.EmptyFields = m.emptyFields(m.columns, false)
	}
	return m.counts
}

package seeds

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"example.com/crawl/configs"
	"example.com/crawl/storage/table"
)

// itemPageColumn is in every items file that a scrape writes. It tells where an item was found.
const itemPageColumn = "page_url"

// columns names the columns of a table that mean something to a job.
type columns struct {
	urls          []string
	caption, hash string
}

// chooseColumns finds among names the columns that options ask for, and otherwise the usual ones.
func chooseColumns(names []string, sample []tableRow, options Options) (chosen columns, err error) {
	for _, asked := range options.URLColumns {
		name, err := resolveColumn(names, asked, "", "input.url_column")
		if err != nil {
			return chosen, err
		}
		if name != "" && !slices.Contains(chosen.urls, name) {
			chosen.urls = append(chosen.urls, name)
		}
	}
	chosen.caption, err = resolveColumn(names, options.CaptionColumn, "caption", "input.caption_column")
	if err != nil {
		return chosen, err
	}
	chosen.hash, err = resolveColumn(names, options.HashColumn, "", "input.hash_column")
	if err != nil {
		return chosen, err
	}
	if options.HashAlgorithm != "" {
		if _, err := findAlgorithm(options.HashAlgorithm, 0); err != nil {
			return chosen, err
		}
	}
	if len(chosen.urls) > 0 {
		return chosen, nil
	}
	name, err := guessURLColumn(names, sample, chosen.caption)
	chosen.urls = []string{name}
	return chosen, err
}

// resolveColumn returns the name that a profile key asks for, as the table spells it, or else the usual one.
func resolveColumn(names []string, asked, usual, key string) (string, error) {
	if i := indexOfName(names, cmp.Or(asked, usual)); i >= 0 {
		return names[i], nil
	}
	if asked == "" {
		return "", nil
	}
	return "", fmt.Errorf("%s: %w", key, noSuchColumn(asked, names))
}

func guessURLColumn(names []string, sample []tableRow, caption string) (string, error) {
	if i := indexOfName(names, "url"); i >= 0 {
		return names[i], nil
	}
	anyCell := func(name string, test func(string) bool) bool {
		return slices.ContainsFunc(sample, func(row tableRow) bool {
			i := row.cells.Index(name)
			return i >= 0 && test(firstURL(row.urlText(&row.cells[i])))
		})
	}
	// The surest sign comes first.
	for _, holdsURLs := range []func(name string) bool{
		func(name string) bool { return name != itemPageColumn && anyCell(name, hasScheme) },
		func(name string) bool { return anyCell(name, hasScheme) },
		func(name string) bool { return anyCell(name, isAddress) },
		func(name string) bool { return matchURLName(name, nil) != unrelated },
	} {
		found := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
			return name == caption || !holdsURLs(name)
		})
		if len(found) > 1 {
			return "", fmt.Errorf("several columns hold URLs: choose among %s with input.url_column", quoteAll(found))
		}
		if len(found) == 1 {
			return found[0], nil
		}
	}
	return "", fmt.Errorf("no column holds URLs: choose one of %s with input.url_column", quoteAll(names))
}

// findColumn returns a row's cell by name, or nil. Each JSON row spells its own names.
func findColumn(row table.Columns, name string) *table.Column {
	if name == "" {
		return nil
	}
	i := row.Index(name)
	if i < 0 {
		i = indexOfName(row.Names(), name)
	}
	if i < 0 {
		return nil
	}
	return &row[i]
}

// indexOfName prefers the exact spelling.
func indexOfName(names []string, name string) int {
	if name == "" {
		return -1
	} else if i := slices.Index(names, name); i >= 0 {
		return i
	}
	return slices.IndexFunc(names, func(other string) bool { return sameName(other, name) })
}

// sameName takes "Image URL", "image_url" and "imageUrl" for one name.
func sameName(a, b string) bool {
	squeeze := func(r rune) rune {
		if r == '_' || r == '-' || unicode.IsSpace(r) {
			return -1
		}
		return r
	}
	return strings.EqualFold(strings.Map(squeeze, a), strings.Map(squeeze, b))
}

func noSuchColumn(name string, names []string) error {
	if near := configs.Nearest(name, names); near != "" {
		return fmt.Errorf("no column %q (did you mean %q?); there are %s", name, near, quoteAll(names))
	}
	return fmt.Errorf("no column %q; there are %s", name, quoteAll(names))
}

func quoteAll(names []string) string {
	const shown = 30
	var quoted []string
	for _, name := range names[:min(len(names), shown)] {
		quoted = append(quoted, fmt.Sprintf("%.60q", name))
	}
	if len(names) > shown {
		quoted = append(quoted, "…")
	}
	return strings.Join(quoted, ", ")
}

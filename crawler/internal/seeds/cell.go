package seeds

import (
	"encoding/json"
	"path"
	"slices"
	"strings"
)

// cellURLs returns what a cell offers as URLs, valid or not: its lines, the elements of a JSON or Python list,
// attachments, or whole URLs with spaces, commas, semicolons or bars between them. A blank cell has none.
func cellURLs(cell string) []string {
	cell = trim(cell)
	if urls, ok := listedURLs(cell); ok {
		return urls
	}
	if urls := attachedURLs(cell); urls != nil {
		return urls
	}
	var urls []string
	for line := range strings.Lines(cell) {
		for rest := trim(line); rest != ""; {
			var first string
			first, rest = cutURL(rest)
			urls = append(urls, unwrap(first))
		}
	}
	if len(urls) > 1 {
		for i, u := range urls {
			urls[i] = strings.TrimRight(u, separators)
		}
	}
	return slices.DeleteFunc(urls, func(u string) bool { return u == "" })
}

const separators = " \t,;|"

// cutURL splits text before the second URL in it.
func cutURL(text string) (first, rest string) {
	for from := 1; ; {
		next := strings.Index(text[from:], "http")
		if next < 0 {
			return text, ""
		}
		next += from
		from = next + 1
		first, rest = strings.TrimRight(text[:next], separators), text[next:]
		// A URL that carries one URL in its path or query may carry more, with commas between them.
		carriesURLs := strings.Count(first, "://") > 1 && !strings.Contains(text[len(first):next], " ")
		if len(first) < next && hasScheme(rest) && !carriesURLs {
			return first, rest
		}
	}
}

// listedURLs reads ["a", "b"], [{"url": "a"}], and the ['a', 'b'] that pandas writes into a CSV.
func listedURLs(cell string) (urls []string, ok bool) {
	if !strings.HasPrefix(cell, "[") {
		return nil, false
	}
	if strings.HasPrefix(cell, "['") && !strings.Contains(cell, `"`) {
		cell = strings.ReplaceAll(cell, "'", `"`)
	}
	var elements []json.RawMessage
	if json.Unmarshal([]byte(cell), &elements) != nil {
		return nil, false
	}
	for _, element := range elements {
		if text := trim(elementURL(element)); text != "" {
			urls = append(urls, text)
		}
	}
	return urls, true
}

// attachedURLs reads "a.jpg (URL),b.jpg (URL)", as Airtable exports attachments. It returns nil for any other cell.
func attachedURLs(cell string) (urls []string) {
	for cell != "" {
		name, rest, _ := strings.Cut(cell, " (http")
		address, next, isClosed := strings.Cut(rest+",", "),")
		next = strings.TrimSuffix(next, ",")
		// A file's name has an extension and no slash, which tells it from prose or a URL.
		if !isClosed || path.Ext(name) == "" || strings.Contains(name, "/") || !hasScheme("http"+address) {
			return nil
		}
		urls, cell = append(urls, "http"+address), next
	}
	return urls
}

// elementURL returns a string, or an object's URL. Anything else is returned as written, to fail as a URL.
func elementURL(element json.RawMessage) string {
	if string(element) == "null" {
		return ""
	}
	fields, _ := jsonRow(element) // There are none unless it is a string or an object.
	if field := findColumn(fields, "url"); field != nil {
		return field.Text
	}
	for _, field := range fields {
		if hasScheme(field.Text) {
			return field.Text
		}
	}
	return string(element)
}

// firstURL returns the first of [cellURLs], or "".
func firstURL(cell string) string {
	if urls := cellURLs(cell); len(urls) > 0 {
		return urls[0]
	}
	return ""
}

func cellIsAddress(cell string) bool { return isAddress(firstURL(cell)) }

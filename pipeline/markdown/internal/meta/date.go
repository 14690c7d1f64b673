package meta

import (
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// findDate returns the day on which the page was published.
func findDate(d declarations, b byline, language string) string {
	var candidates []string
	for _, name := range [...]string{
		"jsonld date", "article:published_time", "datepublished", "og:published_time", "citation_publication_date",
		"citation_date", "dc.date.issued", "dcterms.issued", "dcterms.created", "pubdate", "publishdate", "publish-date",
		"publish_date", "publication_date", "published_time", "article:published", "og:article:published_time",
		"parsely-pub-date", "sailthru.date", "dc.date.created", "jsonld page date", "dc.date", "dcterms.date", "date",
	} {
		candidates = append(candidates, d[name])
	}
	candidates = append(candidates, b.dates...)
	candidates = append(candidates, d["microdata date"], d["jsonld broken date"])
	candidates = append(candidates, d["link canonical"], d["og:url"]) // as in /2021/03/14/
	for _, text := range candidates {
		if date := parseDate(text, language == "en-US"); date != "" {
			return date
		}
	}
	return ""
}

// field is a number or a word of a text, and the character after it.
type field struct {
	text   string
	number int // 0 for a word
	next   rune
}

// parseDate returns the first date in a text, or "". It gives up on one such as 03/04/2021, which can be read in two
// ways, unless the page is American.
func parseDate(text string, american bool) string {
	if !strings.ContainsFunc(text, isDigit) {
		return ""
	}
	for fields := splitFields(text); len(fields) >= 3; fields = fields[1:] {
		year, month, day := readDate(fields[0], fields[1], fields[2], american)
		date := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
		if year >= 1900 && year < 2200 && int(date.Month()) == month && date.Day() == day {
			return date.Format(time.DateOnly)
		}
	}
	return ""
}

func readDate(a, b, c field, american bool) (year, month, day int) {
	switch {
	case a.number > 31 && (a.next == b.next || a.next == '年' || a.next == '년'):
		return a.number, b.number, c.number
	case a.number == 0:
		return c.number, monthNumber(a.text), b.number
	case b.number == 0:
		return c.number, monthNumber(b.text), a.number
	case a.next != b.next || !strings.ContainsRune("./-", a.next):
		return 0, 0, 0
	case a.next == '.' || a.number > 12 || a.number == b.number:
		return c.number, b.number, a.number
	case american || b.number > 12:
		return c.number, a.number, b.number
	}
	return 0, 0, 0
}

// splitFields returns the numbers and words of a text, less the small words that stand inside dates.
func splitFields(text string) []field {
	var fields []field
	for text = strings.ToLower(text); text != ""; {
		text = strings.TrimLeftFunc(text, func(c rune) bool { return !isDigit(c) && !isCasedLetter(c) })
		rest := strings.TrimLeftFunc(text, isDigit)
		if len(rest) == len(text) {
			rest = strings.TrimLeftFunc(text, isCasedLetter)
		}
		f := field{text: text[:len(text)-len(rest)]}
		f.number, _ = strconv.Atoi(f.text)
		f.next, _ = utf8.DecodeRuneInString(rest)
		if !slices.Contains([]string{"st", "nd", "rd", "th", "of", "de", "er"}, f.text) {
			fields = append(fields, f)
		}
		text = rest
	}
	return fields
}

func isDigit(c rune) bool { return '0' <= c && c <= '9' }

// isCasedLetter leaves out Chinese and Korean, whose dates have a character after each number.
func isCasedLetter(c rune) bool { return unicode.IsLower(c) }

// monthNumber knows the months, and their abbreviations, in the larger European languages. It returns 0 for any other
// word.
func monthNumber(word string) int {
	if len(word) < 3 || word == "jui" {
		return 0
	}
	for i, names := range [...]string{
		" january januar jänner janvier enero gennaio janeiro januari stycznia января",
		" february februar février febrero febbraio fevereiro februari lutego февраля",
		" march märz mars marzo março maart marca марта",
		" april avril abril aprile kwietnia апреля",
		" may mai mayo maggio maio mei maja мая",
		" june juni juin junio giugno junho czerwca июня",
		" july juli juillet julio luglio julho lipca июля",
		" august août agosto augustus sierpnia августа",
		" september septembre septiembre settembre setembro września сентября",
		" october oktober octobre octubre ottobre outubro października октября",
		" november novembre noviembre novembro listopada ноября",
		" december dezember décembre diciembre dicembre dezembro grudnia декабря",
	} {
		if strings.Contains(names, " "+word) {
			return i + 1
		}
	}
	return 0
}

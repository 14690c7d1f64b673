package cookies

import (
	"net/http"
	"strconv"
	"strings"
	"time"
)

// parse reads a Set-Cookie value. net/http's parser refuses names, values and dates that browsers accept.
func parse(line string, now time.Time) Cookie {
	pair, attributes, _ := strings.Cut(line, ";")
	name, value, named := strings.Cut(pair, "=")
	if !named {
		name, value = "", name
	}
	c := Cookie{Name: strings.TrimSpace(name), Value: strings.TrimSpace(value)}
	hasMaxAge := false
	for attribute := range strings.SplitSeq(attributes, ";") {
		key, text, _ := strings.Cut(attribute, "=")
		text = strings.TrimSpace(text)
		switch strings.ToLower(strings.TrimSpace(key)) {
		case "domain":
			c.Domain, c.Subdomains = text, text != ""
		case "path":
			c.Path = text
		case "secure":
			c.Secure = true
		case "httponly":
			c.HTTPOnly = true
		case "samesite":
			c.SameSite = parseSameSite(text)
		case "max-age":
			if seconds, err := strconv.ParseInt(text, 10, 64); err == nil {
				const longest = 400 * 24 * 60 * 60 // as in browsers
				c.Expires = now.Add(time.Duration(min(max(seconds, 0), longest)) * time.Second)
				hasMaxAge = true
			}
		case "expires":
			if date, ok := parseDate(text); ok && !hasMaxAge {
				c.Expires = date
			}
		}
	}
	return c
}

func parseSameSite(text string) http.SameSite {
	switch strings.ToLower(text) {
	case "lax":
		return http.SameSiteLaxMode
	case "strict":
		return http.SameSiteStrictMode
	case "none":
		return http.SameSiteNoneMode
	}
	return 0
}

// parseDate reads a date by the rule of RFC 6265, section 5.1.1, which covers the older forms too: the time, day,
// month and year are each the first word that looks like one, and other words are ignored.
func parseDate(text string) (time.Time, bool) {
	var clock time.Time
	var month time.Month
	day, year := -1, -1
	isDelimiter := func(r rune) bool { return strings.ContainsRune(" \t,-/.\"'()+", r) }
	for word := range strings.FieldsFuncSeq(text, isDelimiter) {
		digits := word[:len(word)-len(strings.TrimLeft(word, "0123456789"))]
		number, _ := strconv.Atoi(digits)
		switch {
		case clock.IsZero() && strings.Contains(word, ":"):
			clock, _ = time.Parse("15:4:5", word[:strings.LastIndexAny(word, "0123456789")+1])
		case day < 0 && 1 <= len(digits) && len(digits) <= 2:
			day = number
		case year < 0 && 2 <= len(digits) && len(digits) <= 4:
			year = number
		case month == 0 && len(word) >= 3:
			if parsed, err := time.Parse("Jan", word[:3]); err == nil {
				month = parsed.Month()
			}
		}
	}
	switch {
	case clock.IsZero() || month == 0 || year < 0:
		return time.Time{}, false
	case year < 70:
		year += 2000
	case year < 100:
		year += 1900
	}
	date := time.Date(year, month, day, clock.Hour(), clock.Minute(), clock.Second(), 0, time.UTC)
	return date, date.Day() == day && year > 1600
}

// Package number reads a number, such as a price, out of text written for people.
package number

import (
	"cmp"
	"errors"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Why a text has no one number.
var (
	ErrNone      = errors.New("it holds no number")
	ErrSeveral   = errors.New("it holds more than one number: pick one with regex")
	ErrAmbiguous = errors.New(`its mark may be decimal or may group thousands: set decimal to "." or ","`)
	ErrMarks     = errors.New("its marks do not fit the field's decimal mark or any usual grouping")
	ErrScaled    = errors.New("it has a multiplier: pick the digits with regex, or keep it as text")
)

// Parse returns the one number in text as a JSON number, with every digit kept. decimal is ".", "," or, if unknown, "".
func Parse(text, decimal string) (string, error) {
	text = strings.Map(plain, text)
	start := strings.IndexFunc(text, isDigit)
	if start < 0 {
		return "", ErrNone
	}
	end := start
	for end < len(text) && (isDigit(rune(text[end])) || joins(text[end:])) {
		end++
	}
	before, digits, after := text[:start], text[start:end], text[end:]
	if strings.ContainsFunc(after, isDigit) {
		return "", ErrSeveral
	}
	if hasMultiplier(before, after) {
		return "", ErrScaled
	}
	// The point of ".99" is decimal; that of "Rs.99" is not.
	if n := len(before) - 1; n >= 0 && (before[n] == '.' || before[n] == ',') && !endsInWord(before[:n]) {
		before, digits = before[:n], "0"+before[n:]+digits
	}
	whole, fraction, err := split(digits, decimal)
	if err != nil {
		return "", err
	}
	whole = cmp.Or(strings.TrimLeft(whole, "0"), "0")
	if isNegative(before) {
		whole = "-" + whole
	}
	if fraction == "" {
		return whole, nil
	}
	return whole + "." + fraction, nil
}

// plain maps the typographic, full-width and Arabic forms of digits and marks to ASCII.
func plain(r rune) rune {
	for _, zero := range [...]rune{'０', '٠', '۰', '०'} {
		if r >= zero && r <= zero+9 {
			return '0' + r - zero
		}
	}
	switch {
	case unicode.IsSpace(r):
		return ' '
	case r == '−' || r == '–' || r == '－':
		return '-'
	case r == '’' || r == '٬':
		return '\''
	case r == '．' || r == '٫':
		return '.'
	case r == '，':
		return ','
	}
	return r
}

func isDigit(r rune) bool { return r >= '0' && r <= '9' }

// joins reports whether s starts with a mark that continues a number.
func joins(s string) bool {
	digits := len(s[1:]) - len(strings.TrimLeftFunc(s[1:], isDigit))
	return ((s[0] == '.' || s[0] == ',') && digits > 0) || ((s[0] == ' ' || s[0] == '\'') && digits == 3)
}

func endsInWord(s string) bool {
	r, _ := utf8.DecodeLastRuneInString(s)
	return unicode.IsLetter(r) || r == '.'
}

// isNegative finds the sign of "-5", "-$5" and "$-5", but not the dash of "SKU-5" or "Price - 5".
func isNegative(before string) bool {
	bare := strings.TrimRight(before, " ")
	if unit := strings.TrimRightFunc(bare, func(r rune) bool { return unicode.Is(unicode.Sc, r) }); unit != bare {
		before = strings.TrimRightFunc(unit, unicode.IsUpper) // as in R$ and US$
	}
	rest, signed := strings.CutSuffix(before, "-")
	return signed && !endsInWord(rest)
}

// split divides digits at the decimal mark and removes the marks that group them.
func split(digits, decimal string) (whole, fraction string, err error) {
	if last := strings.LastIndexAny(digits, ".,"); decimal == "" && last >= 0 {
		mark := digits[last : last+1]
		switch {
		case strings.Count(digits, mark) > 1: // it groups
		case len(digits)-last == 4 && last <= 3 && digits[0] != '0':
			return "", "", ErrAmbiguous
		default:
			decimal = mark
		}
	}
	whole = digits
	if decimal != "" {
		whole, fraction, _ = strings.Cut(digits, decimal)
	}
	if strings.ContainsAny(fraction, ".,' ") {
		return "", "", ErrMarks
	}
	mark := strings.IndexAny(whole, ".,' ")
	if mark < 0 {
		return whole, fraction, nil
	}
	groups := strings.Split(whole, whole[mark:mark+1])
	for i, group := range groups {
		// Indian numbers group by two, except at the end.
		fits := len(group) == 3 || (i == 0 && len(group) < 3) ||
			(i < len(groups)-1 && len(group) == 2 && whole[mark] == ',')
		if !fits || whole[0] == '0' || strings.ContainsAny(group, ".,' ") {
			return "", "", ErrMarks
		}
	}
	return strings.Join(groups, ""), fraction, nil
}

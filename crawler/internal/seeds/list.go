package seeds

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"example.com/crawl/fetch/weburl"
)

// These errors do not quote their line, which may hold a password or a token.
var (
	errMistypedOption = errors.New(`an option stands on a line of its own and is written name=value, ` +
		`as in "header=Name: value"`)
	errNotURL = errors.New("the line is not a URL, which starts with http:// or https://")
)

// entry is a list's URL line and the option lines read so far under it.
type entry struct {
	Seed
	dir  string
	size int
	// mistyped holds the numbers of the lines under it that were meant as options.
	mistyped []int
}

// listReader reads a list. It emits an entry only once that is known to be whole.
type listReader struct {
	*reader
	open *entry
}

func (r *reader) readList(lines *lines) error {
	list := &listReader{reader: r}
	// Only the next line shows that an entry is whole. A pause does too, until the list has used an option.
	if r.stream != nil {
		r.stream.onIdle = list.flush
	}
	for l, ok := lines.next(); ok; l, ok = lines.next() {
		if err := list.add(l); err != nil {
			return err
		}
	}
	if err := lines.err(); err != nil {
		return err
	}
	return list.flush()
}

func (r *listReader) add(l line) error {
	text := trim(l.text)
	if !l.tooLong && (text == "" || isComment(text)) {
		return nil
	}
	name, value, isOption := cutOption(text)
	isMistyped := !isOption && !hasScheme(text) && looksLikeOption(text)
	if isOption && r.stream != nil {
		r.stream.onIdle = nil
	}
	if isOption && r.open != nil {
		if err := r.open.setOption(name, value, r.options.HasProxy); err != nil {
			r.open.fail(optionError(name, l.number, err))
		}
		return nil
	}
	if isMistyped && r.open != nil && len(r.open.mistyped) < maxRowLines {
		r.open.mistyped = append(r.open.mistyped, l.number)
		return nil
	}
	if err := r.flush(); err != nil {
		return err
	}
	r.open = &entry{Seed: Seed{Line: l.number}}
	switch {
	case l.tooLong:
		r.open.fail(errTooLong)
	case isOption:
		r.open.fail(optionError(name, l.number, errors.New("an option must come directly after its URL")))
	case isMistyped:
		r.open.fail(errMistypedOption)
	default:
		r.open.setURLs(text)
	}
	return nil
}

// optionError names the option, unless the name may be a Base64 secret that was wrapped onto a line of its own.
func optionError(name string, line int, err error) error {
	if kindOfOption(name) == unknownOption && (len(name) > 24 || strings.ContainsAny(name, "0123456789")) {
		return fmt.Errorf("line %d: %w", line, err)
	}
	return fmt.Errorf("%s= on line %d: %w", name, line, err)
}

func (r *listReader) flush() error {
	e := r.open
	if e == nil {
		return nil
	}
	r.open = nil
	if e.dir != "" {
		e.Out = strings.TrimSuffix(e.dir, "/") + "/" + e.Out
	}
	err := r.emit(e.Seed)
	for i := 0; i < len(e.mistyped) && err == nil; i++ {
		err = r.emit(Seed{Line: e.mistyped[i], Problem: errMistypedOption})
	}
	return err
}

// setURLs reads a URL and its tab-separated mirrors.
func (e *entry) setURLs(text string) {
	for _, comment := range []string{" #", "\t#"} {
		text, _, _ = strings.Cut(text, comment)
	}
	first, mirrors, _ := strings.Cut(text, "\t")
	first = unwrap(first)
	switch {
	case !isAddress(first) && fixScheme(first) == "":
		e.fail(errNotURL)
		return
	case hasOptionAfterURL(text):
		e.Raw = weburl.Redact(strings.Fields(text)[0])
		e.fail(errMistypedOption)
		return
	case strings.Contains(first, " http://") || strings.Contains(first, " https://"):
		e.Raw = weburl.Redact(first)
		e.fail(errors.New("a line holds one URL, or mirrors of one file separated by tabs"))
		return
	case !utf8.ValidString(text):
		e.fail(errNotUTF8)
	}
	e.setURL(first)
	for mirror := range strings.SplitSeq(mirrors, "\t") {
		e.addMirror(unwrap(mirror))
	}
}

// hasOptionAfterURL tells an option on the URL's own line from a URL with spaces in it.
func hasOptionAfterURL(text string) bool {
	for {
		space := strings.IndexAny(text, " \t")
		if space < 0 {
			return false
		}
		text = strings.TrimLeft(text[space:], " \t'\"")
		word := strings.ToLower(text[:strings.IndexAny(text[:min(len(text), 40)]+" ", " \t")])
		name, _, isOption := cutOption(word)
		isHeader := word == "-h" || word == "--header" || word == "authorization:" || word == "cookie:"
		if isHeader || isOption && kindOfOption(name) != unknownOption {
			return true
		}
	}
}

func (e *entry) addMirror(text string) {
	if text == "" {
		return
	}
	u, user, err := ParseAddress(text)
	switch {
	case err == nil:
		e.Mirrors, e.MirrorUsers = append(e.Mirrors, u), append(e.MirrorUsers, user)
	case !hasScheme(text):
		e.fail(errors.New("after a tab comes the URL of a mirror (name the file .tsv if it is a table)"))
	case errors.Is(err, weburl.ErrScheme):
		e.Ignored = append(e.Ignored, "mirrors that are not http or https")
	default:
		e.fail(fmt.Errorf("its mirror: %w", err))
	}
}

// unwrap removes the quotes or angle brackets round a pasted URL.
func unwrap(text string) string {
	text = trim(text)
	for _, pair := range []string{`""`, `''`, `<>`} {
		if len(text) > 2 && text[0] == pair[0] && text[len(text)-1] == pair[1] {
			return text[1 : len(text)-1]
		}
	}
	return text
}

package scope

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"example.com/crawl/fetch/weburl"
)

// Why a link is unsafe.
const (
	UnsafeSignOut = "the link signs out"
	UnsafeAction  = "the link acts on something"
	UnsafeToken   = "the link carries a one-time token"
)

// UnsafeAddress says why a request for u may change something for a user who is signed in, or returns "".
// An address that only mentions such an action, as /blog/how-to-delete-a-branch does, is safe.
func UnsafeAddress(u weburl.URL) (reason string) {
	if isStaticFile(u) {
		return ""
	}
	for param := range strings.FieldsFuncSeq(u.Query(), func(r rune) bool { return r == '&' || r == ';' }) {
		name, value, _ := strings.Cut(weburl.Unescape(param), "=")
		if reason := unsafeParam(name, value); reason != "" {
			return reason
		}
	}
	route, routeQuery, _ := strings.Cut(strings.TrimLeft(u.Route(), "#!"), "?")
	return cmp.Or(unsafePath(u.Path(), u.Query() != ""), unsafePath(route, routeQuery != ""))
}

// HasOneTimeToken reports whether u carries a token of the kind that guards an action against forgery.
func HasOneTimeToken(u weburl.URL) bool {
	return u.Query() != "" && anyParam(u.Query(), "&", func(param string) bool {
		name, value, _ := strings.Cut(weburl.Unescape(param), "=")
		key := strings.Join(words(name), "")
		switch key {
		case "token", "sesskey", "formkey", "csrf", "xsrf":
			return len(value) >= 8 && !NamesFile(u) // a download's token only grants access
		}
		suffixes := []string{"nonce", "csrftoken", "xsrftoken", "authenticitytoken", "verificationtoken"}
		return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(key, suffix) })
	})
}

// isStaticFile reports whether u is a file such as /icons/delete.png, and not a command about one.
func isStaticFile(u weburl.URL) bool {
	if !isFileName(u.Path()) || extension(u.Path()) == "json" {
		return false
	}
	folders := strings.Split(u.Path(), "/")
	isCommand := func(folder string) bool { return folder == "delete" || folder == "remove" || folder == "_delete" }
	return !slices.ContainsFunc(folders[:len(folders)-1], isCommand) && !strings.Contains(u.Query(), "action=")
}

func unsafeParam(name, value string) string {
	switch strings.Join(words(name), "") {
	case "action", "act", "a", "do", "op", "cmd", "command", "task", "mode", "method", "func", "event", "route", "r":
		return unsafeCommand(words(value))
	case "title", "page", "p", "view": // these also name articles, as in ?title=Special:UserLogout
		if signsOut(words(value)) {
			return UnsafeSignOut
		}
		return ""
	}
	if value == "0" || value == "false" {
		return ""
	}
	// The name may be the command, as in ?logout and ?delete_id=7.
	if name := words(name); len(name) == 1 || len(name) == 2 && (name[1] == "id" || name[1] == "out") {
		return unsafeCommand(name)
	}
	return ""
}

// unsafeCommand judges words that are known to be a command.
func unsafeCommand(command []string) string {
	switch {
	case signsOut(command):
		return UnsafeSignOut
	case slices.ContainsFunc(command, isAction):
		return UnsafeAction
	}
	return ""
}

func unsafePath(path string, hasQuery bool) string {
	segments := appendParts(nil, weburl.Unescape(path), "/")
	hasTarget := hasQuery || slices.ContainsFunc(segments, isNumber)
	for i, segment := range segments {
		name, _, _ := strings.Cut(segment, ";")
		if isPageExtension(extension(name)) || extension(name) == "json" {
			name = name[:strings.LastIndexByte(name, '.')]
		}
		said := words(name)
		inArticle := isArticlePath(segments[:i])
		switch {
		case len(said) == 0:
		case signsOut(said) && (!inArticle || strings.Contains(name, ":")):
			return UnsafeSignOut
		case inArticle:
		case len(said) == 1 && isAction(said[0]):
			return UnsafeAction
		case isActionPhrase(said), len(said) == 2 && hasTarget && slices.ContainsFunc(said, isAction) && !isDate(segments):
			return UnsafeAction
		}
	}
	return ""
}

// isArticlePath reports whether folders say that what follows them is the title of something to read. An id after
// such a folder ends that: /blog/7/delete is a command.
func isArticlePath(folders []string) bool {
	inArticle := false
	for _, folder := range folders {
		switch strings.ToLower(folder) {
		case "docs", "doc", "documentation", "manual", "reference", "help", "guide", "guides", "faq", "kb", "wiki",
			"blog", "news", "tutorials", "howto", "glossary", "tag", "category":
			inArticle = true
		case "admin", "edit":
			inArticle = false
		}
	}
	return inArticle && !isNumber(folders[len(folders)-1])
}

// isDate reports whether a path has a year and a month, as the address of a post often does.
func isDate(segments []string) bool {
	for i := 1; i < len(segments); i++ {
		if _, ok := yearOf(segments[i-1]); ok && isMonth(segments[i]) {
			return true
		}
	}
	return false
}

// UnsafeText is [UnsafeAddress] for the text of a link to u. It takes the labels of buttons, such as "Log out" and
// "Delete this post", and not titles such as "Delete a branch".
func UnsafeText(text string, u weburl.URL) (reason string) {
	const longestLabel = 60
	if text == "" || len(text) > longestLabel {
		return ""
	}
	text, _, _ = strings.Cut(text, "(") // "Log out (ann)"
	said := words(strings.ToLower(text))
	switch {
	case len(said) == 0:
		return ""
	case signsOut(said), len(said) <= 3 && signsOut(said[:min(len(said), 2)]):
		reason = UnsafeSignOut
	case len(said) == 1 && isAction(said[0]), isActionPhrase(said):
		reason = UnsafeAction
	default:
		return ""
	}
	if isStaticFile(u) || u.Query() == "" && isTitleOf(said, u) {
		return ""
	}
	return reason
}

// isTitleOf reports whether a link's words are the title of the article at u, as "Delete" is for /wiki/Delete.
func isTitleOf(said []string, u weburl.URL) bool {
	segments := appendParts(nil, u.Path(), "/")
	if len(segments) < 2 {
		return false
	}
	last := len(segments) - 1
	return isArticlePath(segments[:last]) && strings.Contains(strings.ToLower(segments[last]), said[0])
}

// words splits text into words in lower case, also between the humps of "deleteUser".
func words(text string) []string {
	var spaced strings.Builder
	var previous rune
	for _, r := range text {
		if unicode.IsLower(previous) && unicode.IsUpper(r) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
		previous = r
	}
	return strings.FieldsFunc(spaced.String(), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

package scope

import (
	"cmp"
	"slices"
	"strings"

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
	hasID := strings.Contains(strings.ToLower(u.Query()), "id=")
	for param := range strings.FieldsFuncSeq(u.Query(), func(r rune) bool { return r == '&' || r == ';' }) {
		name, value, _ := strings.Cut(weburl.Unescape(param), "=")
		if reason := unsafeParam(name, value, hasID); reason != "" {
			return reason
		}
	}
	if isStaticFile(u) {
		return ""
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
		case "token", "auth", "sesskey", "formkey", "csrf", "xsrf":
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

// unsafeParam judges one parameter. hasID says that its query names something by an id.
func unsafeParam(name, value string, hasID bool) string {
	nameWords, valueWords := words(name), words(value)
	switch strings.Join(nameWords, "") {
	case "action", "act", "a", "do", "op", "cmd", "command", "task", "mode", "method", "func", "event", "route", "r":
		return unsafeCommand(valueWords)
	case "q", "s", "query", "search", "term", "keyword", "keywords", "tag", "filter", "status", "state":
		return "" // the value is something to look for
	}
	switch {
	case signsOut(valueWords): // as in ?title=Special:UserLogout
		return UnsafeSignOut
	case hasID && len(valueWords) == 1 && isAction(valueWords[0]): // as in ?view=delete&id=7
		return UnsafeAction
	case value == "0" || value == "false":
		return ""
	case isActionPhrase(nameWords): // as in ?add-to-cart=7
		return UnsafeAction
	case len(nameWords) == 1, len(nameWords) == 2 && (nameWords[1] == "id" || nameWords[1] == "out"):
		return unsafeCommand(nameWords) // as in ?logout and ?delete_id=7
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
		case signsOut(said) && (!inArticle || strings.Contains(name, ":") || isAppRoot(segments[:i])):
			return UnsafeSignOut
		case inArticle:
		case len(said) == 1 && isAction(said[0]):
			return UnsafeAction
		case isActionPhrase(said), i > 0 && isCommandPair(strings.ToLower(segments[i-1]), said):
			return UnsafeAction
		case hasTarget && !isDate(segments) && namesCommand(said):
			return UnsafeAction
		case i > 0 && i == len(segments)-1 && isNumber(segments[i-1]) && !isDate(segments) && actsOnID(said):
			return UnsafeAction
		}
	}
	return ""
}

// isArticlePath reports whether folders say that what follows them is the title of something to read. A manual has
// titles at any depth. A blog or a wiki has them at one, so /blog/my-post/delete is a command. So is /docs/7/delete.
func isArticlePath(folders []string) bool {
	inArticle := false
	for i, folder := range folders {
		switch strings.ToLower(folder) {
		case "docs", "doc", "documentation", "manual", "reference", "help", "guide", "guides", "faq", "kb",
			"tutorials", "howto", "glossary":
			inArticle = true
		case "wiki", "blog", "news", "tag", "category":
			inArticle = inArticle || i == len(folders)-1
		case "admin", "edit":
			inArticle = false
		}
	}
	return inArticle && !isNumber(folders[len(folders)-1])
}

// isAppRoot reports whether folders are those under which a blog or a wiki is often installed, with its own sign-out.
func isAppRoot(folders []string) bool {
	return len(folders) == 1 && (folders[0] == "blog" || folders[0] == "wiki" || folders[0] == "news")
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
	case signsOut(said), len(said) > 2 && signsOut(said[:2]) && (len(said) == 3 || said[2] == "of"):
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

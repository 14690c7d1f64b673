package links

import (
	"bytes"
	"iter"

	"example.com/crawl/pipeline/markup"
)

// scriptToken is a word, a string with its quotes, or one other character of JavaScript.
type scriptToken struct {
	text  []byte
	start int
}

func (t scriptToken) is(text string) bool { return string(t.text) == text }

// isString reports whether the token is a string that can be read without decoding escapes.
func (t scriptToken) isString() bool {
	n := len(t.text)
	return n > 2 && (t.text[0] == '"' || t.text[0] == '\'') && t.text[n-1] == t.text[0] &&
		bytes.IndexByte(t.text, '\\') < 0
}

// scriptTokens splits JavaScript into tokens. It leaves out comments, and does not look inside templates.
func scriptTokens(b []byte) iter.Seq[scriptToken] {
	return func(yield func(scriptToken) bool) {
		var previous []byte
		for i := markup.Skip(b, 0, markup.Spaces); i < len(b); i = markup.Skip(b, i, markup.Spaces) {
			start := i
			switch c := b[i]; {
			case isWordByte(c):
				i = markup.SkipFunc(b, i, isWordByte)
			case c == '"' || c == '\'' || c == '`':
				i = literalEnd(b, i)
			case bytes.HasPrefix(b[i:], []byte("//")):
				i = markup.Find(b, i, '\n')
				continue
			case bytes.HasPrefix(b[i:], []byte("/*")):
				i = markup.After(b, i+2, "*/")
				continue
			case c == '/' && expectsValue(previous):
				i = literalEnd(b, i)
			default:
				i++
			}
			previous = b[start:i]
			if !yield(scriptToken{previous, start}) {
				return
			}
		}
	}
}

func isWordByte(c byte) bool {
	return markup.IsLetter(c) || markup.In(markup.Digits|1<<'$', c) || c == '_' || c >= 0x80
}

// expectsValue reports whether a slash after this token starts a regular expression, and not a division.
func expectsValue(token []byte) bool {
	switch string(token) {
	case "", "return", "typeof", "case":
		return true
	}
	return len(token) == 1 && !isWordByte(token[0]) && token[0] != ')' && token[0] != ']'
}

// literalEnd returns the index after the string, template or regular expression that starts at i.
func literalEnd(b []byte, i int) int {
	quote, inClass := b[i], false
	for i++; i < len(b); i++ {
		switch c := b[i]; {
		case c == '\\':
			i++
		case c == quote && !inClass, c == '\n' && quote != '`':
			return i + 1
		case quote == '/' && (c == '[' || c == ']'):
			inClass = c == '['
		}
	}
	return len(b)
}

// addString records the content of a string in a script as a reference.
func (s *Scanner) addString(ref Ref, script *value, token scriptToken) {
	start, end := token.start+1, token.start+len(token.text)-1
	ref.Text = script.text[start:end]
	s.add(&ref, script, start, end)
}

// scanImports records the files that a module imports statically. In an import map they follow a colon.
func (s *Scanner) scanImports(at span, isImportMap bool) {
	source := s.text[at.start:at.end]
	if !bytes.Contains(source, []byte("import")) && !bytes.Contains(source, []byte("export")) {
		return
	}
	var script value
	s.decode(&script, at, false)
	var previous scriptToken
	for token := range scriptTokens(script.text) {
		imports := previous.is("import") || previous.is("from") || isImportMap && previous.is(":")
		if imports && token.isString() && namesModuleFile(token.text[1:len(token.text)-1]) {
			s.addString(Ref{Kind: KindAsset, place: inScript | inImport}, &script, token)
		}
		previous = token
	}
}

// namesModuleFile reports whether an import names a file by its URL, and not a package or a folder.
func namesModuleFile(name []byte) bool {
	for _, prefix := range [...]string{"/", "./", "../", "http://", "https://"} {
		if markup.HasPrefixFold(name, prefix) {
			return name[len(name)-1] != '/'
		}
	}
	return false
}

// scanScriptForward records where a script sends the browser as the page loads, as in location.replace("v2/").
func (s *Scanner) scanScriptForward(script value, where place) {
	runsOnLoad := false
	depth := 0 // of braces
	var matched []byte
	for token := range scriptTokens(script.text) {
		switch string(token.text) {
		case "{":
			depth++
		case "}":
			depth--
		case "onload", "setTimeout", `"DOMContentLoaded"`, `'DOMContentLoaded'`, `"load"`, `'load'`:
			runsOnLoad = true
		case "location":
			matched = append(matched[:0], token.text...)
			continue
		}
		switch string(matched) {
		case "":
			continue
		case "location=", "location.href=", "location.replace(", "location.assign(":
			if token.isString() && (depth == 0 || runsOnLoad) {
				s.addString(Ref{Kind: KindForward, place: where}, &script, token)
			}
		}
		matched = append(matched, token.text...)
		if len(matched) > len("location.replace(") {
			matched = matched[:0]
		}
	}
}

package browser

import (
	"bytes"
	"slices"
)

// Sizes of text, in bytes. Prose is the text outside links, menus, headers, footers and controls.
const (
	// blankText is the most text in a page, or in one element, that still says nothing, such as "Loading…".
	blankText = 24
	// littleProse is less than a paragraph or two.
	littleProse = 300
	// enoughProse is a page's content, whatever else its scripts may add. Reading stops there.
	enoughProse = 1200
)

// IsShell reports whether a page, as served, leaves its content to its scripts. It looks at nothing but the page, and
// reads only as far as the first few paragraphs.
//
// A page with scripts is a shell if it has no text or pictures, if its application's root or its main content is
// empty or holds a placeholder, or if it has little prose and a script of its own fills an element or redirects.
func IsShell(page []byte) bool {
	s, t := &outline{}, newTagScanner(page)
	for s.prose < enoughProse && !s.hasRefresh && t.next() {
		s.add(&t)
	}
	return s.isShell()
}

// HasScripts reports whether a page has a script that a browser would run.
func HasScripts(page []byte) bool {
	t := newTagScanner(page)
	for t.next() {
		if t.is("script") && !t.closing && isProgram(&t) {
			return true
		}
	}
	return false
}

// HasPictures reports whether a page has an <img>.
func HasPictures(page []byte) bool {
	t := newTagScanner(page)
	for t.next() {
		if t.is("img") {
			return true
		}
	}
	return false
}

// outline is what has been seen of a page so far.
type outline struct {
	text, prose, pictures, links, placeholders int
	// furniture is how many links, menus and the like are open.
	furniture int
	// open holds the open elements that a script might be meant to fill, innermost last.
	open  []container
	depth int // of the elements that can be containers

	// lastText is the latest text that was not all spaces.
	lastText      []byte
	emptyIDs      [][]byte
	inlineScripts [][]byte

	hasScripts, hasRefresh, streamed     bool
	emptyRoot, mainIsLoading, hasBinding bool
	emptyMains, filledMains              int
}

// container is an open element, with what the page held when it began.
type container struct {
	depth, text, prose, pictures, placeholders int
	id                                         []byte
	isRoot, isMain                             bool
}

func (s *outline) isShell() bool {
	switch {
	case !s.hasScripts || s.hasRefresh || s.streamed:
		return false
	case s.mainIsLoading:
		return true
	case s.prose >= enoughProse:
		return false
	case s.emptyRoot, s.hasBinding:
		return true
	case s.emptyMains > 0 && (s.filledMains == 0 || s.prose < littleProse):
		return true
	case s.prose >= littleProse:
		return false
	}
	isBlank := s.text <= blankText && s.pictures == 0 && s.links == 0
	return isBlank || s.placeholders > 0 || slices.ContainsFunc(s.inlineScripts, s.makesContent)
}

// makesContent reports whether an inline script seems to redirect, or to fill an empty element.
func (s *outline) makesContent(script []byte) bool {
	redirects := containsAny(script,
		"location.replace(", "location.assign(", "location.href =", "location.href=", "location =", "location=")
	if redirects && s.text < littleProse/2 && s.links <= 1 {
		return true
	}
	writes := containsAny(script,
		"innerHTML", "textContent", "innerText", "append", "insertAdjacent", ".html(", "fetch(", "render")
	return writes && slices.ContainsFunc(s.emptyIDs, func(id []byte) bool { return bytes.Contains(script, id) })
}

// add takes the scanner's tag, and the text before it.
func (s *outline) add(t *tagScanner) {
	s.addText(t.text)
	switch string(t.name) {
	case "script":
		if !t.closing && isProgram(t) {
			s.addScript(t.content())
		}
	case "meta":
		s.hasRefresh = s.hasRefresh || bytes.EqualFold(t.attributes().httpEquiv, []byte("refresh"))
	case "img", "video", "audio", "iframe", "embed", "object", "frame", "input":
		s.pictures++
	case "a":
		if !t.closing {
			s.links++
		}
		s.furniture = nest(s.furniture, t)
	case "nav":
		s.links++
	case "header", "footer", "aside", "button", "select", "dialog":
		s.furniture = nest(s.furniture, t)
	case "div", "main", "article", "section", "ul", "ol", "table", "tbody":
		s.addContainer(t)
	default:
		if bytes.IndexByte(t.name, '-') > 0 || t.is("redoc") {
			s.addContainer(t)
		}
	}
}

func (s *outline) addScript(source []byte) {
	if forwardsFragments(source) {
		return
	}
	s.hasScripts = true
	if len(source) > 0 {
		s.inlineScripts = append(s.inlineScripts, source)
	}
}

func nest(depth int, t *tagScanner) int {
	if t.closing {
		return max(depth-1, 0)
	}
	return depth + 1
}

func (s *outline) addText(text []byte) {
	text = bytes.TrimSpace(text)
	if len(text) == 0 {
		return
	}
	s.lastText = text
	s.text += len(text)
	if s.furniture == 0 {
		s.prose += len(text)
	}
	if s.emptyMains == 0 && len(s.open) > 0 && s.open[0].isMain && s.text-s.open[0].text >= 2*littleProse {
		s.prose = enoughProse // the main content is there, even if it is mostly links
	}
	// A template in the page itself, as Vue and AngularJS use.
	if bytes.HasPrefix(text, []byte("{{")) && slices.ContainsFunc(s.open, func(c container) bool { return c.isRoot }) {
		s.hasBinding = true
	}
}

func (s *outline) addContainer(t *tagScanner) {
	if t.closing {
		s.closeContainer()
		return
	}
	s.depth++
	c := container{depth: s.depth, text: s.text, prose: s.prose, pictures: s.pictures, placeholders: s.placeholders}
	attributes := t.attributes()
	c.id = attributes.id
	// React sends late content further down the same page, where it can be read without scripts.
	s.streamed = s.streamed || bytes.HasPrefix(c.id, []byte("S:"))
	if s.furniture > 0 {
		return
	}
	c.isRoot = isRootName(c.id) || isRootName(t.name)
	c.isMain = t.is("main") || t.is("article") || string(attributes.role) == "main" ||
		string(c.id) == "content" || string(c.id) == "main"
	if c.isRoot || c.isMain || len(c.id) > 0 {
		s.open = append(s.open, c)
	}
	// The names lack their first letter, which may be a capital.
	if string(attributes.ariaBusy) == "true" || containsAny(attributes.class, "keleton", "pinner", "himmer") {
		s.placeholders++
	}
}

func (s *outline) closeContainer() {
	if last := len(s.open) - 1; last >= 0 && s.open[last].depth == s.depth {
		s.judge(s.open[last])
		s.open = s.open[:last]
	}
	s.depth--
}

// judge notes whether a container that has just closed was empty.
func (s *outline) judge(c container) {
	text := s.text - c.text
	isEmpty := s.pictures == c.pictures && (text == 0 || text <= blankText && saysLoading(s.lastText))
	switch {
	case !isEmpty && c.isMain && s.prose-c.prose >= littleProse:
		s.filledMains++
	case !isEmpty:
	case c.isRoot:
		s.emptyRoot = true
	case c.isMain:
		s.emptyMains++
		showsWait := text > 0 || s.placeholders > c.placeholders
		s.mainIsLoading = s.mainIsLoading || showsWait && s.prose < littleProse
	default:
		s.emptyIDs = append(s.emptyIDs, c.id)
	}
}

// saysLoading reports whether a short text asks the reader to wait, in English or by trailing off.
func saysLoading(text []byte) bool {
	return containsAny(bytes.ToLower(text), "loading", "please wait", "...", "…", "&hellip;")
}

// isRootName reports whether an id or tag name is one that frameworks give the element that they fill.
func isRootName(name []byte) bool {
	switch string(name) {
	case "root", "app", "application", "app-root", "react-root", "react-app", "vue-app", "q-app", "svelte", "elm",
		"__next", "__nuxt", "___gatsby", "__docusaurus", "swagger-ui", "redoc", "redoc-container", "rapi-doc",
		"elements-api", "ng-view", "router-view", "router-outlet":
		return true
	}
	return false
}

// isProgram reports whether a <script> holds code, and not data or a template.
func isProgram(t *tagScanner) bool {
	kind := bytes.ToLower(t.attributes().scriptType)
	return len(kind) == 0 || containsAny(kind, "module", "javascript", "ecmascript", "babel")
}

// forwardsFragments reports whether a script sends links to moved sections on. It does nothing for the page itself.
func forwardsFragments(script []byte) bool {
	return containsAny(script, "[window.location.hash]", "[location.hash]") && containsAny(script, "location.replace(")
}

func containsAny(text []byte, words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return bytes.Contains(text, []byte(word)) })
}

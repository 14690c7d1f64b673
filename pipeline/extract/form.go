package extract

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"mime/multipart"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/PuerkitoBio/goquery"
	"golang.org/x/text/encoding"

	"example.com/crawl/fetch/weburl"
)

// Marker is a CSS selector whose presence on a page is all that matters.
type Marker struct{ selector *selector }

// CompileMarker checks a marker's selector.
func CompileMarker(source string) (Marker, error) {
	s, err := compileCSS(source)
	return Marker{s}, err
}

// On reports whether the page is HTML and has a match.
func (m Marker) On(page *Page) bool {
	dom := page.selection()
	return dom != nil && m.selector.find(dom).Length() > 0
}

// selection returns the page's tree, or nil if it has none.
func (p *Page) selection() *goquery.Selection {
	if !p.IsHTML() {
		return nil
	}
	doc, err := p.Document()
	if err != nil {
		return nil
	}
	return goquery.NewDocumentFromNode(doc).Selection
}

// Input is a name and a value in a form.
type Input struct{ Name, Value string }

// Why a form cannot be sent.
var (
	// ErrNoForm marks a page with no form that has the inputs. A script may build one.
	ErrNoForm = errors.New("the page has no form with these inputs")
	// ErrScriptedForm marks a form that does not post, and so is sent by a script or would show its values in a URL.
	ErrScriptedForm = errors.New("the form is not sent with POST")
)

// FillForm returns the request that a browser would send if the typed values were entered into the page's form that
// has those inputs, and its first button were pressed. An input is known by its name, or else by its id.
func (p *Page) FillForm(typed []Input) (Request, error) {
	form, controls, err := p.findForm(typed)
	if err != nil {
		return Request{}, err
	}
	button := controls.Filter(`[type=submit i], button:not([type])`).First()
	if !strings.EqualFold(button.AttrOr("formmethod", form.AttrOr("method", "")), http.MethodPost) {
		return Request{}, ErrScriptedForm
	}
	request := Request{URL: p.URL, Method: http.MethodPost, ContentType: "application/x-www-form-urlencoded"}
	if action := weburl.Clean(button.AttrOr("formaction", form.AttrOr("action", ""))); action != "" {
		request.URL, err = p.Resolve(action)
		if err != nil {
			return Request{}, ErrScriptedForm
		}
	}
	sent := entries(controls, button, typed)
	for i, input := range sent {
		sent[i] = Input{p.formEncode(input.Name), p.formEncode(input.Value)}
	}
	if strings.EqualFold(button.AttrOr("formenctype", form.AttrOr("enctype", "")), "multipart/form-data") {
		request.ContentType, request.Body = multipartForm(sent)
		return request, nil
	}
	var pairs []string
	for _, input := range sent {
		pairs = append(pairs, url.QueryEscape(input.Name)+"="+url.QueryEscape(input.Value))
	}
	request.Body = []byte(strings.Join(pairs, "&"))
	return request, nil
}

func multipartForm(inputs []Input) (contentType string, body []byte) {
	var out bytes.Buffer
	form := multipart.NewWriter(&out)
	for _, input := range inputs {
		_ = form.WriteField(input.Name, input.Value) // a bytes.Buffer does not fail
	}
	_ = form.Close()
	return form.FormDataContentType(), out.Bytes()
}

// formEncode puts text into the page's own encoding, as a form on the page does.
func (p *Page) formEncode(text string) string {
	if p.legacy != nil {
		text, _ = encoding.HTMLEscapeUnsupported(p.legacy.NewEncoder()).String(text) // it escapes what it cannot encode
	}
	return text
}

// HasForm reports whether the page has a form with all these inputs.
func (p *Page) HasForm(typed []Input) bool {
	_, _, err := p.findForm(typed)
	return err == nil
}

// findForm returns the form that has all the typed inputs, and its controls. A form for signing up often has them
// too, so of several it takes the one with the fewest to fill in.
func (p *Page) findForm(typed []Input) (best, bestControls *goquery.Selection, err error) {
	dom := p.selection()
	if dom == nil {
		return nil, nil, ErrNoForm
	}
	all := dom.Find("input, select, textarea, button").Not(":disabled")
	toFill := func(controls *goquery.Selection) int { return controls.Not("[type=hidden i]").Length() }
	for _, form := range dom.Find("form").EachIter() {
		id := form.AttrOr("id", "")
		controls := all.FilterFunction(func(_ int, control *goquery.Selection) bool {
			if owner, named := control.Attr("form"); named {
				return owner == id
			}
			return form.Contains(control.Get(0))
		})
		lacks := func(input Input) bool { return controlFor(controls, input.Name).Length() == 0 }
		if !slices.ContainsFunc(typed, lacks) && (best == nil || toFill(controls) < toFill(bestControls)) {
			best, bestControls = form, controls
		}
	}
	if best == nil {
		names := all.Filter("input[name]").Not("[type=hidden i], [type=submit i]").Map(nameOf)
		return nil, nil, fmt.Errorf("%w (it has: %.200s)", ErrNoForm, cmp.Or(strings.Join(names, ", "), "none"))
	}
	return best, bestControls, nil
}

func nameOf(_ int, control *goquery.Selection) string { return control.AttrOr("name", "") }

// controlFor returns the controls with this name, or else the one with this id.
func controlFor(controls *goquery.Selection, name string) *goquery.Selection {
	with := func(attr string) *goquery.Selection {
		return controls.FilterFunction(func(_ int, c *goquery.Selection) bool {
			return c.AttrOr(attr, "") == name && nameOf(0, c) != ""
		})
	}
	if named := with("name"); named.Length() > 0 {
		return named
	}
	return with("id")
}

// entries lists what the controls send, as the HTML standard does, with the typed values in place of their own.
func entries(controls, pressed *goquery.Selection, typed []Input) (sent []Input) {
	values := map[string]string{}
	for _, input := range typed {
		values[nameOf(0, controlFor(controls, input.Name))] = input.Value
	}
	for _, control := range controls.EachIter() {
		name := nameOf(0, control)
		if value, isTyped := values[name]; isTyped {
			if !slices.Contains(sent, Input{name, value}) {
				sent = append(sent, Input{name, value})
			}
		} else if value, ok := ownValue(control, pressed); ok && name != "" {
			sent = append(sent, Input{name, value})
		}
	}
	return sent
}

// ownValue returns what a control sends if it is left alone.
func ownValue(control, pressed *goquery.Selection) (value string, sends bool) {
	switch {
	case control.Is("button, [type=submit i], [type=button i], [type=reset i], [type=image i], [type=file i]"):
		return control.AttrOr("value", ""), control.IsSelection(pressed)
	case control.Is("[type=checkbox i], [type=radio i]"):
		return control.AttrOr("value", "on"), control.Is("[checked]")
	case control.Is("textarea"):
		return control.Text(), true
	case control.Is("select"):
		option := control.Find("option[selected]").AddSelection(control.Find("option")).First()
		return option.AttrOr("value", strings.TrimSpace(option.Text())), option.Length() > 0
	}
	return control.AttrOr("value", ""), true
}

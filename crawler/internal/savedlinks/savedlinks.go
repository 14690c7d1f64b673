// Package savedlinks stores what a page refers to, for when its saved file cannot tell that:
// a refresh that finds it unchanged still follows its links, and a link check can name
// the pages that hold a broken one.
package savedlinks

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/klauspost/compress/s2"

	"example.com/crawl/crawler/internal/policy"
	"example.com/crawl/fetch/weburl"
	"example.com/crawl/storage/frontier"
)

// Links is one document's references, of which few repeat, and the places in it that can be referred to.
type Links struct {
	Refs     []Ref
	Anchors  []string
	NoFollow bool
	// Malformed holds the references that are meant as web addresses and are none.
	Malformed []Malformed
	// ScriptBuilt is set if the page seems to get its content, and so its anchors, from scripts.
	ScriptBuilt bool
	// ReferrerPolicies holds the targets of the elements that name a policy of their own.
	ReferrerPolicies map[weburl.URL]string
}

// Place says where a reference is written. It is kept only by link checks and by jobs that are signed in.
type Place struct {
	Line int
	// Text is the link's text.
	Text string
}

// Malformed is a reference that is no valid URL.
type Malformed struct {
	Written string
	Place
}

// Ref is one reference. Its fragment is as written, and is kept only by link checks.
type Ref struct {
	URL      weburl.URL
	Fragment string
	Via      policy.Via
	// Request is nil for a plain GET that carries no data.
	Request *frontier.Request
	Place
}

// The stored form is a compressed run of fields: a tag, a length and that many bytes.
// A tag below tagReferrerPolicy is a Via, and its field a URL.
const (
	tagReferrerPolicy = 0xf8 + iota // the policy, a space and a URL
	tagPlace                        // of the reference or malformed reference before it: a line number and then the text
	tagScriptBuilt
	tagRequest  // of the reference before it, as JSON
	tagFragment // of the reference before it
	tagAnchor
	tagNoFollow
	tagMalformed
)

// Encode returns the stored form.
func (l *Links) Encode() []byte {
	const usualRef, usualAnchor = 96, 24
	e := encoder{make([]byte, 0, usualRef*len(l.Refs)+usualAnchor*len(l.Anchors))}
	for i := range l.Refs {
		ref := &l.Refs[i]
		e.put(byte(ref.Via), ref.URL.String())
		if ref.Fragment != "" {
			e.put(tagFragment, ref.Fragment)
		}
		if ref.Request != nil {
			text, _ := json.Marshal(ref.Request) // it holds nothing that JSON refuses
			e.put(tagRequest, string(text))
		}
		e.putPlace(ref.Place)
	}
	for _, anchor := range l.Anchors {
		e.put(tagAnchor, anchor)
	}
	for _, link := range l.Malformed {
		e.put(tagMalformed, link.Written)
		e.putPlace(link.Place)
	}
	for target, policy := range l.ReferrerPolicies {
		e.put(tagReferrerPolicy, policy+" "+target.String())
	}
	if l.NoFollow {
		e.put(tagNoFollow, "")
	}
	if l.ScriptBuilt {
		e.put(tagScriptBuilt, "")
	}
	return bytes.Clone(s2.EncodeSnappy(nil, e.plain)) // without the room that it made for the worst case
}

type encoder struct{ plain []byte }

func (e *encoder) put(tag byte, text string) {
	e.plain = append(binary.AppendUvarint(append(e.plain, tag), uint64(len(text))), text...)
}

func (e *encoder) putPlace(place Place) {
	if place == (Place{}) {
		return
	}
	var buffer [binary.MaxVarintLen64]byte
	line := binary.AppendUvarint(buffer[:0], uint64(place.Line))
	e.plain = binary.AppendUvarint(append(e.plain, tagPlace), uint64(len(line)+len(place.Text)))
	e.plain = append(append(e.plain, line...), place.Text...)
}

var errCutShort = errors.New("a page's saved links are cut short")

// Decode reads the stored form. No bytes are no links.
func Decode(stored []byte) (l Links, err error) {
	if len(stored) == 0 {
		return l, nil
	}
	plain, err := s2.Decode(nil, stored)
	for text, at := string(plain), 0; err == nil && at < len(plain); {
		tag := plain[at]
		length, n := binary.Uvarint(plain[at+1:])
		at += 1 + n
		if n <= 0 || length > uint64(len(plain)-at) {
			err = errCutShort
			break
		}
		end := at + int(length)
		err = l.addField(tag, text[at:end], plain[at:end])
		at = end
	}
	if err != nil {
		return Links{}, fmt.Errorf("%w: %w", frontier.ErrDamaged, err)
	}
	return l, nil
}

// addField takes one field, which is given both as a string to keep and as bytes.
func (l *Links) addField(tag byte, field string, raw []byte) error {
	if (tag == tagFragment || tag == tagRequest) && len(l.Refs) == 0 {
		return errCutShort
	}
	switch tag {
	case tagPlace:
		line, n := binary.Uvarint(raw)
		switch {
		case n <= 0 || len(l.Malformed)+len(l.Refs) == 0:
			return errCutShort
		case len(l.Malformed) > 0: // these come after all references
			l.Malformed[len(l.Malformed)-1].Place = Place{int(line), field[n:]}
		default:
			l.Refs[len(l.Refs)-1].Place = Place{int(line), field[n:]}
		}
	case tagReferrerPolicy:
		if l.ReferrerPolicies == nil {
			l.ReferrerPolicies = map[weburl.URL]string{}
		}
		policy, target, _ := strings.Cut(field, " ")
		l.ReferrerPolicies[weburl.Trusted(target)] = policy
	case tagScriptBuilt:
		l.ScriptBuilt = true
	case tagRequest:
		return json.Unmarshal(raw, &l.Refs[len(l.Refs)-1].Request)
	case tagFragment:
		l.Refs[len(l.Refs)-1].Fragment = field
	case tagAnchor:
		l.Anchors = append(l.Anchors, field)
	case tagNoFollow:
		l.NoFollow = true
	case tagMalformed:
		l.Malformed = append(l.Malformed, Malformed{Written: field})
	default:
		l.Refs = append(l.Refs, Ref{URL: weburl.Trusted(field), Via: policy.Via(tag)})
	}
	return nil
}

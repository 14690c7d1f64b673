// Package savedlinks stores what a page refers to, for when the page itself is not kept:
// a refresh that finds it unchanged still follows its links, and a link check can name
// the pages that hold a broken one.
package savedlinks

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/klauspost/compress/s2"

	"example.com/crawl/crawler/internal/policy"
	"example.com/crawl/fetch/weburl"
	"example.com/crawl/storage/frontier"
)

// Links is one document's references, without repeats, and the places in it that can be referred to.
type Links struct {
	Refs     []Ref
	Anchors  []string
	NoFollow bool
	// Malformed holds the references that are meant as web addresses and are none.
	Malformed []string
}

// Ref is one reference. Its fragment is as written, and is kept only by link checks.
type Ref struct {
	URL      weburl.URL
	Fragment string
	Via      policy.Via
	// Request is nil for a plain GET that carries no data.
	Request *frontier.Request
}

// The stored form is a compressed run of fields: a tag, a length and that many bytes.
// A tag below tagRequest is a Via, and its field a URL.
const (
	tagRequest  = 0xfb + iota // of the reference before it, as JSON
	tagFragment               // of the reference before it
	tagAnchor
	tagNoFollow
	tagMalformed
)

// Encode returns the stored form.
func (l *Links) Encode() []byte {
	var plain []byte
	put := func(tag byte, text string) {
		plain = append(binary.AppendUvarint(append(plain, tag), uint64(len(text))), text...)
	}
	for _, ref := range l.Refs {
		put(byte(ref.Via), ref.URL.String())
		if ref.Fragment != "" {
			put(tagFragment, ref.Fragment)
		}
		if ref.Request != nil {
			text, _ := json.Marshal(ref.Request) // it holds nothing that JSON refuses
			put(tagRequest, string(text))
		}
	}
	for _, anchor := range l.Anchors {
		put(tagAnchor, anchor)
	}
	for _, text := range l.Malformed {
		put(tagMalformed, text)
	}
	if l.NoFollow {
		put(tagNoFollow, "")
	}
	return s2.EncodeSnappy(nil, plain)
}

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
		lacksRef := (tag == tagFragment || tag == tagRequest) && len(l.Refs) == 0
		if n <= 0 || length > uint64(len(plain)-at) || lacksRef {
			err = errors.New("a page's saved links are cut short")
			break
		}
		field := text[at : at+int(length)]
		at += int(length)
		switch tag {
		case tagRequest:
			err = json.Unmarshal([]byte(field), &l.Refs[len(l.Refs)-1].Request)
		case tagFragment:
			l.Refs[len(l.Refs)-1].Fragment = field
		case tagAnchor:
			l.Anchors = append(l.Anchors, field)
		case tagNoFollow:
			l.NoFollow = true
		case tagMalformed:
			l.Malformed = append(l.Malformed, field)
		default:
			l.Refs = append(l.Refs, Ref{URL: weburl.Trusted(field), Via: policy.Via(tag)})
		}
	}
	if err != nil {
		return Links{}, fmt.Errorf("%w: %w", frontier.ErrDamaged, err)
	}
	return l, nil
}

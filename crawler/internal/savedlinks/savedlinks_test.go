package savedlinks

import (
	"errors"
	"reflect"
	"testing"

	"github.com/klauspost/compress/s2"

	"example.com/crawl/crawler/internal/policy"
	"example.com/crawl/fetch/weburl"
	"example.com/crawl/storage/frontier"
)

func FuzzRoundTrip(f *testing.F) {
	f.Add("part", "", true)
	f.Add("", "\xfc\x00", false)
	f.Fuzz(func(t *testing.T, fragment, text string, noFollow bool) {
		u := weburl.Trusted("http://a.test/")
		want := Links{
			Refs: []Ref{
				{URL: u, Via: policy.ViaVisit, Request: &frontier.Request{Method: "POST", Body: []byte("q" + text)}},
				{URL: u, Fragment: fragment, Place: Place{300, text}},
			},
			Anchors: []string{text}, Malformed: []Malformed{{text, Place{1, fragment}}},
			NoFollow: noFollow, ScriptBuilt: !noFollow,
		}
		if got, err := Decode(want.Encode()); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, %v; want %+v", got, err, want)
		}
	})
}

func FuzzDamageIsReported(f *testing.F) {
	for _, plain := range []string{
		"\xf9\x01a", "\x00", "\x00\x05ab", "\xfc\x01a", "\x00\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff", "\x00\x01x",
	} {
		f.Add([]byte(plain))
	}
	f.Fuzz(func(t *testing.T, plain []byte) {
		if _, err := Decode(s2.EncodeSnappy(nil, plain)); err != nil && !errors.Is(err, frontier.ErrDamaged) {
			t.Errorf("%q gives %v", plain, err)
		}
	})
}

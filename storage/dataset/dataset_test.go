package dataset

import (
	"archive/tar"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/parquet-go/parquet-go"

	"example.com/crawl/storage/table"
)

func shard() (Layout, []Sample) {
	columns := func(sku, score string) table.Columns {
		return table.Columns{
			table.Infer("sku", sku), table.Infer("score", score), table.Infer("width", "9"), table.Infer("input_width", "TRUE"),
			{Name: "URL", Kind: table.String, Role: table.URL}, {Name: "TEXT", Kind: table.String, Role: table.Caption},
		}
	}
	samples := []Sample{
		{
			Row: 10007, URL: "http://a.test/1", Columns: columns("12", "1"), Status: Success,
			Width: 256, Height: 171, OriginalWidth: 1000, OriginalHeight: 667, SHA256: "ab", Ext: "jpg", Image: []byte("one"),
		},
		{Row: 10008, URL: "http://a.test/2", Columns: columns("007", "0.5"), Status: FailedToDownload, Error: "HTTP 404"},
		{Row: 10009, Status: FailedToResize, Error: "not an image: \xff"},
		{Row: 10010, Status: Success, Ext: "webp", Image: bytes.Repeat([]byte("two"), 999)},
	}
	var layout Layout
	for _, s := range samples {
		layout.Include(s)
	}
	return layout, samples
}

func TestKey(t *testing.T) {
	for _, c := range []struct {
		row  int64
		size int
		want string
	}{{7, 10000, "000000007"}, {123456, 10000, "000123456"}, {2501, 2500, "000010001"}, {1001, 1000, "00001001"}, {3, 1,
		"00003"}} {
		if got := Key(c.row, c.size); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestMetadataMember(t *testing.T) {
	layout, samples := shard()
	var got bytes.Buffer
	if err := json.Compact(&got, layout.Members(samples[0])[1].Data); err != nil {
		t.Fatal(err)
	}
	want := `{"sku":"12","score":1,"input_input_width":9,"input_width":true,"caption":"",` +
		`"url":"http://a.test/1","key":"000010007",` +
		`"status":"success","error_message":null,"width":256,"height":171,` +
		`"original_width":1000,"original_height":667,"sha256":"ab"}`
	if diff := cmp.Diff(want, got.String()); diff != "" {
		t.Error(diff)
	}
	if members := (Layout{}).Members(samples[3]); len(members) != 2 {
		t.Errorf("without captions, got %d members", len(members))
	}
}

func TestRepackingGivesTheSameBytes(t *testing.T) {
	layout, samples := shard()
	pack := func() []byte {
		var out bytes.Buffer
		w := NewTarWriter(&out, layout)
		for _, s := range samples {
			if err := w.Add(s); err != nil {
				t.Fatal(err)
			}
		}
		if err := w.Close(); err != nil {
			t.Fatal(err)
		}
		return out.Bytes()
	}
	first := pack()
	var names []string
	members := tar.NewReader(bytes.NewReader(first))
	for header, err := members.Next(); err == nil; header, err = members.Next() {
		names = append(names, header.Name)
	}
	if got := strings.Join(names,
		" "); got != "000010007.jpg 000010007.json 000010007.txt 000010010.webp 000010010.json 000010010.txt" {
		t.Errorf("got members %s", got)
	}

	packed, err := OpenShard(bytes.NewReader(first), int64(len(first)))
	if err != nil {
		t.Fatal(err)
	}
	for i := range samples {
		s := &samples[i]
		s.Image, s.Ext, err = packed.Image(Key(s.Row, DefaultShardSize))
		if errors.Is(err, ErrNoImage) != (s.Status != Success) {
			t.Errorf("row %d: %v", s.Row, err)
		}
	}
	if !bytes.Equal(first, pack()) {
		t.Error("the shard changed")
	}
	if cut, err := OpenShard(bytes.NewReader(first), 513); err != nil || len(cut.images) > 0 {
		t.Errorf("a shard that is cut gave %v, %v", cut, err)
	}
}

func TestParquet(t *testing.T) {
	layout, samples := shard()
	samples[1].Columns = append(samples[1].Columns,
		table.Column{Name: "day", Kind: table.Date, Text: "1969-12-31"},
		table.Column{Name: "at", Kind: table.Timestamp, Text: "1970-01-01T00:00:01Z"},
		table.Column{Name: "f", Kind: table.Float32, Text: "NaN"},
		table.Column{Name: "raw", Kind: table.Bytes, Text: "aGk="})
	layout.Include(samples[1])
	var out bytes.Buffer
	if err := WriteParquet(&out, layout, samples); err != nil {
		t.Fatal(err)
	}
	in := parquet.NewReader(bytes.NewReader(out.Bytes()))
	rows := make([]parquet.Row, 5)
	if n, _ := in.ReadRows(rows); n != len(samples) {
		t.Fatalf("got %d rows", n)
	}
	var got []string
	for i, field := range in.Schema().Fields() {
		got = append(got, fmt.Sprintf("%s %s %v", field.Name(), field.Type().Kind(), rows[1][i]))
	}
	want := []string{
		"sku BYTE_ARRAY 007", "score DOUBLE 0.5", "input_input_width INT64 9", "input_width BOOLEAN true",
		"day INT32 -1", "at INT64 1000000", "f FLOAT NaN", "raw BYTE_ARRAY hi",
		"caption BYTE_ARRAY ", "url BYTE_ARRAY http://a.test/2", "key BYTE_ARRAY 000010008",
		"status BYTE_ARRAY failed_to_download",
		"error_message BYTE_ARRAY HTTP 404", "width INT32 <null>", "height INT32 <null>",
		"original_width INT32 <null>", "original_height INT32 <null>", "sha256 BYTE_ARRAY <null>",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestStats(t *testing.T) {
	_, samples := shard()
	var out, got bytes.Buffer
	if err := errors.Join(WriteStats(&out, samples, time.Unix(10, 0), time.UnixMilli(12500)), json.Compact(&got,
		out.Bytes())); err != nil {
		t.Fatal(err)
	}
	want := `{"count":4,"successes":2,"failed_to_download":1,"failed_to_resize":1,` +
		`"duration":2.5,"start_time":10,"end_time":12.5,` +
		`"status_dict":{"HTTP 404":1,"not an image: \ufffd":1,"success":2}}`
	if diff := cmp.Diff(want, got.String()); diff != "" {
		t.Error(diff)
	}
}

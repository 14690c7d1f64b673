package images

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"image"
	"slices"
	"testing"
)

// claimingSize returns a copy of a PNG whose header gives a square of that side.
func claimingSize(file []byte, side uint32) []byte {
	file = bytes.Clone(file)
	binary.BigEndian.PutUint32(file[16:], side)
	binary.BigEndian.PutUint32(file[20:], side)
	binary.BigEndian.PutUint32(file[29:], crc32.ChecksumIEEE(file[12:29]))
	return file
}

// Each of these is small, and within the limit on pixels.
func TestFilesThatExpandAreRefusedFromTheirHeaders(t *testing.T) {
	progressive := fixture("progressive.jpg")
	binary.BigEndian.PutUint32(progressive[bytes.Index(progressive, []byte("\xff\xc2"))+5:], 5000<<16|5000)
	lastScan := progressive[bytes.LastIndex(progressive, []byte("\xff\xda")) : len(progressive)-2]
	const gifHeader, gifFrame = "GIF89a\xd0\x07\xd0\x07\x00\x00\x00", ",\x00\x00\x00\x00\x01\x00\x01\x00\x00\x02\x00"
	for name, file := range map[string][]byte{
		"16-bit PNG":        claimingSize(asPNG(image.NewNRGBA64(image.Rect(0, 0, 1, 1))), 15_000),
		"JPEG of 400 scans": slices.Concat(progressive[:len(progressive)-2], bytes.Repeat(lastScan, 400), []byte("\xff\xd9")),
		"GIF of 500 frames": slices.Concat([]byte(gifHeader), bytes.Repeat([]byte(gifFrame), 500)),
	} {
		_, err := must(New(Options{})).Process(t.Context(), file, []Size{{1600, 1600}})
		if costly, ok := errors.AsType[*TooCostlyError](err); !ok || costly.MaxPixels <= DefaultMaxPixels {
			t.Errorf("%s gave %v", name, err)
		}
	}
}

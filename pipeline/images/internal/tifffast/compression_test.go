package tifffast

import (
	"bytes"
	"io"
	"math/rand/v2"
	"testing"

	"golang.org/x/image/tiff/lzw"
)

// Any run of codes that are defined by then is valid LZW. These fill the table several times.
func TestLZWAgreesWithXImage(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var packed []byte
	var bits, count uint
	write := func(code, width int) {
		bits, count = bits<<width|uint(code), count+uint(width)
		for ; count >= 8; count -= 8 {
			packed = append(packed, byte(bits>>(count-8)))
		}
	}
	width := 9
	for range 3 {
		write(lzwClear, width)
		width = 9
		for newest := lzwEnd; newest < lzwCodes-3; newest++ {
			code := random.IntN(lzwClear)
			if newest > lzwEnd && random.IntN(10) > 0 {
				code = max(newest-random.IntN(3), lzwFirstFree)
			}
			write(code, width)
			if newest+2 == 1<<width {
				width++
			}
		}
	}
	write(lzwEnd<<8, width+8)
	want, err := io.ReadAll(lzw.NewReader(bytes.NewReader(packed), lzw.MSB, 8))
	if err != nil {
		t.Fatal(err)
	}
	buffer := make([]byte, lzwRoom+len(want))
	if got, err := decodeLZW(buffer, packed, len(want)); err != nil || !bytes.Equal(got, want) {
		t.Errorf("the bytes differ: %v", err)
	}
	if _, err := decodeLZW(buffer, packed[:len(packed)/2], len(want)); err == nil {
		t.Error("half of the data was accepted")
	}
}

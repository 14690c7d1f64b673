package pngfast

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"errors"
	"flag"
	"hash/crc32"
	"image/png"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/disintegration/imaging"
	"pgregory.net/rapid"

	"example.com/crawl/pipeline/images/internal/container"
	"example.com/crawl/pipeline/images/internal/resample"
)

func TestMain(m *testing.M) {
	// A fixed seed, which -rapid.seed on the command line overrides.
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

func decoders() map[string]*Decoder {
	return map[string]*Decoder{"system": {}, "go": {NoSystemLibrary: true}}
}

func decodeFile(d *Decoder, buf, data []byte) (resample.Plane, error) {
	source, err := container.Read(container.PNG, data)
	if err != nil {
		return resample.Plane{}, err
	}
	if !Supports(source) {
		return resample.Plane{}, errors.ErrUnsupported
	}
	return d.Decode(buf, source)
}

func chunk(name string, body []byte) []byte {
	out := append(binary.BigEndian.AppendUint32(nil, uint32(len(body))), name...)
	out = append(out, body...)
	return binary.BigEndian.AppendUint32(out, crc32.ChecksumIEEE(out[4:]))
}

func header(f file) []byte {
	size := binary.BigEndian.AppendUint64(nil, uint64(f.width)<<32|uint64(f.height))
	return append([]byte("\x89PNG\r\n\x1a\n"), chunk("IHDR", append(size, byte(f.depth), byte(f.colour), 0, 0, 0))...)
}

func deflated(data []byte) []byte {
	var out bytes.Buffer
	w, _ := zlib.NewWriterLevel(&out, zlib.HuffmanOnly)
	_, _ = w.Write(data)
	_ = w.Close()
	return out.Bytes()
}

func corrupted(data []byte) []byte {
	data = bytes.Clone(data)
	data[len(data)-1] ^= 1
	return data
}

// requireSame fails unless got is what image/png makes of data.
func requireSame(t rapid.TB, got resample.Plane, data []byte) {
	t.Helper()
	decoded, err := png.Decode(bytes.NewReader(data))
	if err != nil {
		t.Fatalf("image/png: %v", err)
	}
	want, have := imaging.Clone(decoded), imaging.Clone(got.Image())
	if have.Rect != want.Rect || !bytes.Equal(have.Pix, want.Pix) {
		t.Fatal("the pixels differ from image/png's")
	}
	if got.Alpha == want.Opaque() {
		t.Fatalf("Alpha is %v", got.Alpha)
	}
}

func TestAgreesWithImagePNG(t *testing.T) {
	for name, d := range decoders() {
		t.Run(name, rapid.MakeCheck(func(t *rapid.T) {
			f := file{
				width: rapid.IntRange(1, 70).Draw(t, "width"), height: rapid.IntRange(1, 30).Draw(t, "height"), depth: 8,
				colour: rapid.SampledFrom([]container.PNGColourType{container.PNGGrey, container.PNGRGB, container.PNGIndexed,
					container.PNGGreyAlpha, container.PNGRGBA}).Draw(t, "colour"),
			}
			var extra []byte
			if f.colour == container.PNGIndexed {
				f.depth = 1 << rapid.IntRange(0, 3).Draw(t, "log depth")
				n := rapid.IntRange(1, 1<<f.depth).Draw(t, "colours")
				extra = chunk("PLTE", rapid.SliceOfN(rapid.Byte(), 3*n, 3*n).Draw(t, "palette"))
				if alphas := rapid.SliceOfN(rapid.Byte(), 0, n).Draw(t, "alphas"); len(alphas) > 0 {
					extra = append(extra, chunk("tRNS", alphas)...)
				}
			}
			// Any bytes are valid filtered data. Small ones make Paeth's ties common.
			rng, spread := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0)),
				rapid.SampledFrom([]int{3, 256}).Draw(t, "spread")
			var raw []byte
			for range f.height {
				raw = append(raw, byte(rng.IntN(filterPaeth+1)))
				for range f.rowBytes() {
					raw = append(raw, byte(rng.IntN(spread)))
				}
			}
			data := append(header(f), extra...)
			for part := range slices.Chunk(deflated(raw), rapid.IntRange(1, 5000).Draw(t, "chunk size")) {
				data = append(data, chunk("IDAT", part)...)
			}
			data = append(data, chunk("IEND", nil)...)

			buf := bytes.Repeat([]byte{0xa5}, 4*f.width*f.height)
			got, err := decodeFile(d, buf, data)
			if err != nil {
				t.Fatal(err)
			}
			requireSame(t, got, data)
			if &got.Pix[0] != &buf[0] {
				t.Fatal("the caller's buffer went unused")
			}
		}))
	}
}

func TestPaethFollowsTheSpecification(t *testing.T) {
	abs := func(n int) int { return max(n, -n) }
	for i := 0; i < 1<<24; i += 7 {
		left, up, corner := i&0xff, i>>8&0xff, i>>16
		want, estimate := left, left+up-corner
		for _, other := range [2]int{up, corner} {
			if abs(estimate-other) < abs(estimate-want) {
				want = other
			}
		}
		if got := paeth(left, up, corner); got != want {
			t.Fatalf("paeth(%d, %d, %d) = %d, want %d", left, up, corner, got, want)
		}
	}
}

func TestPngSuite(t *testing.T) {
	paths, _ := filepath.Glob("../../../../../shared/data/images/pngsuite/*.png")
	if len(paths) == 0 {
		t.Skip("../shared/data/images/pngsuite is absent")
	}
	for name, d := range decoders() {
		for _, path := range paths {
			base := filepath.Base(path)
			t.Run(name+"/"+base, func(t *testing.T) {
				data, err := os.ReadFile(path)
				if err != nil {
					t.Fatal(err)
				}
				// A name says: x for broken, n fourth if not interlaced, then colour type and depth.
				broken, colourKey := base[0] == 'x', base[0] == 't' && base[4] != '3'
				supported := base[3] == 'n' && (base[6:8] == "08" || base[4] == '3') && !colourKey
				got, err := decodeFile(d, nil, data)
				switch {
				case broken:
					if err == nil {
						t.Fatal("a broken file was accepted")
					}
				case err == nil:
					requireSame(t, got, data)
				case supported || !errors.Is(err, errors.ErrUnsupported):
					t.Fatal(err)
				}
			})
		}
	}
}

func TestDamage(t *testing.T) {
	raw := []byte{filterNone, 1, 2, 3, filterPaeth, 4, 5, 6}
	head, end := header(file{width: 1, height: 2, depth: 8, colour: container.PNGRGB}), chunk("IEND", nil)
	pixels := func(raw []byte) []byte { return chunk("IDAT", deflated(raw)) }
	for name, c := range map[string]struct {
		parts [][]byte
		want  string // in the error; empty if the damage is forgiven
	}{
		"bad optional checksum": {[][]byte{head, corrupted(chunk("tEXt", []byte("a\x00b"))), pixels(raw), end}, ""},
		"bad tRNS checksum":     {[][]byte{head, corrupted(chunk("tRNS", make([]byte, 6))), pixels(raw), end}, ""},
		"no end":                {[][]byte{head, pixels(raw)}, ""},
		"surplus data":          {[][]byte{head, pixels(append(raw, make([]byte, 1<<16)...)), end}, ""},
		"bad data checksum":     {[][]byte{head, corrupted(pixels(raw)), end}, "bad checksum"},
		"cut short":             {[][]byte{head, pixels(raw)[:16]}, "cut short"},
		"a row missing":         {[][]byte{head, pixels(raw[:4]), end}, "cut short"},
		"unknown filter":        {[][]byte{head, pixels(bytes.Repeat([]byte{5}, 8)), end}, "unknown filter"},
		"not zlib":              {[][]byte{head, chunk("IDAT", raw), end}, "zlib"},
		"terabytes claimed": {[][]byte{header(file{width: 1e6, height: 1e6, depth: 8, colour: container.PNGRGBA}),
			pixels(raw), end}, "cut short"},
		"two headers": {[][]byte{head, head[8:], pixels(raw), end}, "out of place"},
		"no palette": {[][]byte{header(file{width: 3, height: 2, depth: 8, colour: container.PNGIndexed}),
			pixels(raw), end}, "palette"},
	} {
		for decoder, d := range decoders() {
			t.Run(name+"/"+decoder, func(t *testing.T) {
				got, err := decodeFile(d, nil, slices.Concat(c.parts...))
				switch {
				case c.want == "" && err == nil:
					requireSame(t, got, slices.Concat(head, pixels(raw), end))
				case c.want == "" || err == nil || !strings.Contains(err.Error(), c.want):
					t.Fatalf("got error %v, want %q", err, c.want)
				}
			})
		}
	}
}

func TestSystemLibraryCanBeSwitchedOff(t *testing.T) {
	if new(Decoder).Library() == nil {
		t.Skip("libdeflate is not installed")
	}
	data := append(header(file{width: 1, height: 1, depth: 8}), chunk("IDAT", deflated([]byte{0, 9}))...)
	for _, d := range decoders() {
		var s scratch
		source, _ := container.Read(container.PNG, data)
		if _, err := d.decode(&s, nil, source); err != nil || s.streaming != d.NoSystemLibrary {
			t.Errorf("NoSystemLibrary %v: inflated in Go %v, error %v", d.NoSystemLibrary, s.streaming, err)
		}
	}
}

// FuzzDecode frames its input in chunks with right checksums, or else nearly
// every mutation would stop there. It also tries the input as a file's tail.
func FuzzDecode(f *testing.F) {
	for _, colour := range []container.PNGColourType{container.PNGGrey, container.PNGRGB, container.PNGIndexed,
		container.PNGGreyAlpha, container.PNGRGBA} {
		rows := bytes.Repeat([]byte{4, 1, 3, 2, 0}, 2*5)[:2*(1+(&file{width: 4, depth: 8, colour: colour}).rowBytes())]
		f.Add(uint8(4), uint8(2), uint8(8), uint8(colour), []byte("redgrnblu"), deflated(rows))
	}
	all := decoders()
	f.Fuzz(func(t *testing.T, width, height, depth, colour uint8, palette, compressed []byte) {
		data := header(file{width: int(width), height: int(height), depth: int(depth),
			colour: container.PNGColourType(colour)})
		_, _ = decodeFile(all["go"], nil, slices.Concat(data, compressed))
		if container.PNGColourType(colour) == container.PNGIndexed {
			data = append(data, chunk("PLTE", palette)...)
		}
		data = slices.Concat(data, chunk("IDAT", compressed), chunk("IEND", nil))
		_, refusal := png.Decode(bytes.NewReader(data))
		for _, d := range all {
			got, err := decodeFile(d, nil, data)
			switch {
			case refusal != nil || errors.Is(err, errors.ErrUnsupported):
			case err != nil:
				t.Fatalf("image/png accepts what gives: %v", err)
			default:
				requireSame(t, got, data)
			}
		}
	})
}

// BenchmarkDecode decodes the PNG files in the folder that PNG_BENCH_DIR names, one per operation.
func BenchmarkDecode(b *testing.B) {
	paths, _ := filepath.Glob(filepath.Join(os.Getenv("PNG_BENCH_DIR"), "*.png"))
	if len(paths) == 0 {
		b.Skip("set PNG_BENCH_DIR to a folder of PNG files")
	}
	files := make([][]byte, len(paths))
	for i, path := range paths {
		var err error
		files[i], err = os.ReadFile(path)
		if err != nil {
			b.Fatal(err)
		}
	}
	for name, d := range decoders() {
		b.Run(name, func(b *testing.B) {
			var plane resample.Plane
			for i := 0; b.Loop(); i++ {
				var err error
				plane, err = decodeFile(d, plane.Pix, files[i%len(files)])
				if err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

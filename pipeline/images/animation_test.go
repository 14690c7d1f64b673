package images

import (
	"bytes"
	"image"
	"image/color"
	"image/draw"
	"image/gif"
	"slices"
	"testing"
	"time"

	"github.com/disintegration/imaging"

	"example.com/crawl/pipeline/images/internal/codec"
	"example.com/crawl/pipeline/images/internal/container"
	"example.com/crawl/pipeline/images/internal/raster"
)

func animatedGIF() []byte {
	source := quadrants()
	colours := color.Palette{source.At(0, 0), source.At(60, 0), source.At(0, 40), source.At(60, 40)}
	first, second := image.NewPaletted(source.Rect, colours), image.NewPaletted(source.Rect, colours)
	draw.Draw(first, first.Rect, source, image.Point{}, draw.Src)
	var out bytes.Buffer
	must(0, gif.EncodeAll(&out, &gif.GIF{Image: []*image.Paletted{first, second}, Delay: []int{10, 10}}))
	return slices.Concat(out.Bytes()[:out.Len()-1], []byte("!\xfe\x0b"+gps+"\x00;"))
}

// play returns an animation's frames as they are shown, their durations, and how often it is played.
func play(data []byte) (frames []*image.NRGBA, durations []time.Duration, plays int) {
	format, _ := container.Sniff(data)
	file := must(container.Read(format, data))
	must(0, codec.NewSet(false).Frames(new(raster.Arena), file, func(m raster.Image, duration time.Duration) error {
		frames, durations = append(frames, imaging.Clone(m.Image())), append(durations, duration)
		return nil
	}))
	return frames, durations, file.Plays
}

func TestAnimationsOfEachFormat(t *testing.T) {
	withEachCodec(t, func(t *testing.T, opts Options) {
		for _, c := range []struct {
			file            []byte
			source, resized Format
		}{
			{animatedGIF(), GIF, GIF}, {fixture("animated.webp"), WebP, WebP},
			{fixture("animated.png"), PNG, WebP}, {fixture("animated.avif"), AVIF, WebP},
		} {
			targets := []Target{{Size: Size{99, 99}}, {Size: Size{30, 30}}, {Format: JPEG}}
			outputs := must(must(New(opts)).ProcessTargets(t.Context(), c.file, targets)).Outputs
			kept, resized, still := outputs[0], outputs[1], outputs[2]
			if kept.Note != NoteAnimationKept || kept.Format != c.source || bytes.Contains(kept.Data, []byte(gps)) {
				t.Errorf("a small %s became %s, %q", c.source, kept.Format, kept.Note)
			}
			if still.Note != NoteFirstFrame {
				t.Errorf("%s as JPEG has the note %q", c.source, still.Note)
			}
			assertLooksLike(t, pixels(t, still), quadrants(), 6)

			want, wantDurations, _ := play(c.file)
			got, durations, _ := play(resized.Data)
			if resized.Format != c.resized || len(got) < 2 || !slices.Equal(durations, wantDurations) {
				t.Fatalf("%s lasting %v became %s lasting %v", c.source, wantDurations, resized.Format, durations)
			}
			for i := range got {
				assertLooksLike(t, got[i], imaging.Resize(want[i], 30, 20, imaging.Lanczos), 14)
			}
		}
	})
}

func TestResizedAnimationKeepsDisposalAndTiming(t *testing.T) {
	red, blue := color.NRGBA{200, 0, 0, 255}, color.NRGBA{0, 0, 200, 255}
	square := func(x int, ink byte) *image.Paletted {
		m := image.NewPaletted(image.Rect(x, 0, x+40, 40), color.Palette{color.NRGBA{}, red, blue})
		copy(m.Pix, bytes.Repeat([]byte{ink}, len(m.Pix)))
		return m
	}
	var file bytes.Buffer
	must(0, gif.EncodeAll(&file, &gif.GIF{
		Image:     []*image.Paletted{square(0, 1), square(0, 2), square(40, 2), square(80, 1)},
		Disposal:  []byte{gif.DisposalNone, gif.DisposalPrevious, gif.DisposalBackground, gif.DisposalNone},
		Delay:     []int{5, 10, 25, 200},
		LoopCount: 2, Config: image.Config{Width: 120, Height: 40},
	}))
	want := [][3]color.NRGBA{{red}, {blue}, {red, blue}, {red, {}, red}}
	for _, format := range []Format{GIF, WebP} {
		frames, durations, plays := play(process(t, Options{Format: format}, file.Bytes(), Size{Width: 60}).Data)
		const ms = time.Millisecond
		if plays != 3 || !slices.Equal(durations, []time.Duration{50 * ms, 100 * ms, 250 * ms, 2000 * ms}) {
			t.Fatalf("the %s is played %d times, and its frames last %v", format, plays, durations)
		}
		for i, frame := range frames {
			for place, colour := range want[i] {
				if got := frame.NRGBAAt(10+20*place, 10); got.A != 0 || colour.A != 0 {
					assertColour(t, got, colour, 12)
				}
			}
		}
	}
}

func TestShrunkFlatAnimationStaysLight(t *testing.T) {
	var source gif.GIF
	for i := range 4 {
		frame := chart()
		draw.Draw(frame, image.Rect(0, 0, 60*i, 300), image.White, image.Point{}, draw.Src)
		source.Image, source.Delay = append(source.Image, frame), append(source.Delay, 10)
	}
	var file bytes.Buffer
	must(0, gif.EncodeAll(&file, &source))
	for _, format := range []Format{GIF, WebP} {
		out := process(t, Options{Format: format}, file.Bytes(), Size{Width: 400})
		if frames, _, _ := play(out.Data); len(frames) != 4 || len(out.Data) > file.Len()*5/4 {
			t.Errorf("%d bytes became %d of %s, in %d frames", file.Len(), len(out.Data), format, len(frames))
		}
	}
}

func TestAnimationCutShortIsCorrupt(t *testing.T) {
	for _, file := range [][]byte{animatedGIF(), fixture("animated.webp"), fixture("animated.png")} {
		assertCorrupt(t, Options{}, file[:len(file)-25])
	}
}

package images

import (
	"cmp"
	"context"
	"math"
	"strings"

	"example.com/crawl/pipeline/images/internal/codec"
	"example.com/crawl/pipeline/images/internal/container"
)

// output makes one file: the original where that is the better answer, and otherwise a new one.
func (j *job) output(ctx context.Context, l layout) (Output, error) {
	source := Format(j.file.Format)
	formatStays := j.opts.Format == Keep || j.opts.Format == source
	if j.file.Animated && formatStays && !j.opts.FirstFrame {
		if original := j.file.Stripped(); original != nil {
			return j.noted(Output{Data: original, Width: j.file.Width, Height: j.file.Height, Format: source},
				NoteAnimationKept), nil
		}
	}

	m, err := j.render(l)
	if err != nil {
		return Output{}, err
	}
	encode, err := j.codecs.Encoder(j.arena, m, container.Format(j.format))
	if err != nil {
		return Output{}, err
	}
	out := Output{Width: l.canvas.X, Height: l.canvas.Y, Format: j.format}
	quality := j.opts.quality(j.format)
	if out.Data, err = encode(quality); err != nil {
		return Output{}, err
	}

	var notes []string
	limit := cmp.Or(j.opts.TargetBytes, math.MaxInt64)
	if formatStays && l.picture == j.upright && l.canvas == j.upright {
		// The output must be no heavier than a source of the same size and format.
		original := j.reusable()
		if original != nil && len(original) <= len(out.Data) && (int64(len(original)) <= limit || j.format == PNG) {
			out.Data, out.Format = original, source
			return j.noted(out, NoteOriginalKept), nil
		}
		limit = min(limit, int64(len(j.file.Data)))
	}
	if int64(len(out.Data)) > limit && j.format == PNG {
		tight, err := codec.SmallestPNG(j.arena, m)
		if err != nil {
			return Output{}, err
		}
		if len(tight) < len(out.Data) {
			out.Data = tight
		}
	} else if int64(len(out.Data)) > limit {
		smaller, err := bestWithin(ctx, encode, quality-1, limit)
		if err != nil {
			return Output{}, err
		}
		// Where nothing fits, a target still gets the nearest. Matching the source's weight is not worth a ruined picture.
		if smaller != nil && (int64(len(smaller)) <= limit || limit == j.opts.TargetBytes) {
			out.Data = smaller
		}
	}
	if j.file.Animated {
		notes = append(notes, NoteFirstFrame)
	}
	return j.noted(out, notes...), nil
}

// reusable returns the source less its metadata if that can stand for an output, and otherwise nil.
// It must be still, upright and sRGB for any reader. Only PNG, which has no quality to lower, may keep its colour
// space.
func (j *job) reusable() []byte {
	converted := j.toSRGB != nil || j.file.Components == 4
	if j.file.Animated || j.file.Orientation != (container.Orientation{}) || converted && j.format != PNG {
		return nil
	}
	return j.file.Stripped()
}

// bestWithin bisects for the highest quality up to highest whose file is within limit. If there is
// none it returns the file of quality 1.
func bestWithin(ctx context.Context, encode codec.Encoder, highest int, limit int64) ([]byte, error) {
	var best []byte
	for lowest := 1; lowest <= highest; {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		quality := (lowest + highest) / 2
		data, err := encode(quality)
		if err != nil {
			return nil, err
		}
		if int64(len(data)) <= limit || quality == 1 {
			best, lowest = data, quality+1
		} else {
			highest = quality - 1
		}
	}
	return best, nil
}

func (j *job) noted(out Output, notes ...string) Output {
	if j.opts.TargetBytes > 0 && int64(len(out.Data)) > j.opts.TargetBytes {
		notes = append(notes, NoteTargetMissed)
	}
	out.Note = strings.Join(notes, "; ")
	return out
}

package images

import (
	"context"
	"math"
	"runtime/debug"

	"example.com/crawl/pipeline/images/internal/codec"
	"example.com/crawl/pipeline/images/internal/container"
)

const (
	// bytesPerMaxPixel turns Options.MaxPixels into the memory that one picture may take.
	bytesPerMaxPixel = 3
	// bytesPerBudgetPixel turns Options.PixelBudget into the memory that all pictures may take.
	bytesPerBudgetPixel = 4
	// largeJobBytes is the size from which a job's memory is freed before the next job may start. Left to itself, the
	// garbage collector would let the heap grow to hold both.
	largeJobBytes = 128 << 20
)

// runWithinBudget refuses a job that costs too much, and otherwise runs it once there is room.
func (p *Processor) runWithinBudget(ctx context.Context, j *job, result *Result) error {
	cost := j.cost()
	needed := max(cost.Work, cost.Bytes/bytesPerMaxPixel)
	if needed > float64(max(p.opts.MaxPixels, DefaultMaxPixels)) {
		const million = 1_000_000
		rounded := int64(math.Ceil(min(needed/million, million*million))) * million
		return &TooCostlyError{Width: j.upright.X, Height: j.upright.Y, Frames: j.file.FrameCount, MaxPixels: rounded}
	}
	weight := min(int64(cost.Bytes/bytesPerBudgetPixel), p.opts.PixelBudget)
	if err := p.budget.Acquire(ctx, weight); err != nil {
		return err
	}
	defer p.budget.Release(weight)
	if cost.Bytes >= largeJobBytes {
		defer debug.FreeOSMemory()
	}
	arena := p.arenas.Take()
	defer p.arenas.Return(arena)
	return j.run(ctx, arena, result)
}

// cost estimates what the job will take, from the file's header.
func (j *job) cost() codec.Cost {
	cost := j.codecs.DecodeCost(j.file, j.need)
	var animation codec.Cost // of the costliest, since they are made one after another
	for _, plan := range j.plans {
		pixels := int64(plan.canvas.X) * int64(plan.canvas.Y)
		cost.Bytes += float64(pixels) * j.bytesPerOutputPixel(plan)
		if format, ok := j.animatedFormat(plan); ok && !j.mayKeepAnimation(plan) {
			frames, one := float64(j.file.FrameCount), j.codecs.FramesCost(j.file)
			one.Work = max(one.Work, frames*codec.FrameWork(pixels))
			if format == GIF {
				one.Bytes += frames * float64(pixels) * 2 // the encoder holds every frame, and then the file
			}
			animation = codec.Cost{Bytes: max(animation.Bytes, one.Bytes), Work: max(animation.Work, one.Work)}
		}
	}
	return codec.Cost{Bytes: cost.Bytes + animation.Bytes, Work: max(cost.Work, animation.Work)}
}

// bytesPerOutputPixel adds up the copies that picture.render makes, and what the encoder takes.
func (j *job) bytesPerOutputPixel(plan outputPlan) float64 {
	mayBeGraphic := j.file.Format != container.HEIC || j.file.Alpha
	format := j.stillFormat(plan, mayBeGraphic)
	const copyBytes = 4
	bytes := copyBytes + j.codecs.EncodeBytesPerPixel(container.Format(format))
	if j.toSRGB != nil {
		bytes += copyBytes
	}
	if j.file.Orientation != (container.Orientation{}) {
		bytes += copyBytes
	}
	if plan.canvas != plan.picture {
		bytes += 3 * copyBytes
	}
	if format == JPEG && j.file.MayBeTransparent() {
		bytes += 2 * copyBytes
	}
	return bytes
}

package sinks

import (
	"context"
	"maps"
	"path/filepath"
	"slices"

	"example.com/crawl/crawler/internal/part"
	"example.com/crawl/crawler/internal/state"
	"example.com/crawl/storage/frontier"
	"example.com/crawl/storage/warc"
)

const warcFolder = "warc"

// appendedArchive adds records to WARC files in a local folder.
type appendedArchive struct{ *warc.Archive }

func (appendedArchive) Finish(context.Context, *part.RunEnd) error { return nil }

// segmentedArchive is for an output in which no file can be appended to. Each commit writes a
// file of its own, and those are joined when the run ends.
type segmentedArchive struct {
	*warc.Segments
	frontier *frontier.Frontier
}

func (a segmentedArchive) Finish(ctx context.Context, _ *part.RunEnd) error {
	return a.Join(ctx, a.frontier)
}

// NewWARC returns the [part.Archive] that writes warc/.
func NewWARC(ctx context.Context, env *part.Env) (part.Sink, error) {
	p, f := env.Policy, env.Frontier
	if !p.WARC {
		return nil, nil
	}
	if !env.CanAppend {
		return segmentedArchive{frontier: f, Segments: &warc.Segments{
			Output: env.Output, MaxSize: int64(p.WARCSize),
			Loose: state.Folder + "/" + warcFolder + "/", Joined: warcFolder + "/",
		}}, nil
	}
	if !f.Job().Archiving {
		if err := state.CheckFree(ctx, p.Profile, env.Output.Store, warcFolder+"/"+warc.FileName(0)); err != nil {
			return nil, err
		}
		if err := f.UpdateJob(ctx, func(job *frontier.Job) { job.Archiving = true }); err != nil {
			return nil, err
		}
	}
	lengths, err := f.Lengths(ctx)
	if err != nil {
		return nil, err
	}
	warnOfMissingArchives(ctx, env, lengths)
	archive, err := warc.Open(filepath.Join(p.Output, warcFolder), int64(p.WARCSize), lengths)
	return appendedArchive{archive}, err
}

// warnOfMissingArchives names the first file that is gone. It may have been moved away on purpose.
func warnOfMissingArchives(ctx context.Context, env *part.Env, lengths map[string]int64) {
	for _, name := range slices.Sorted(maps.Keys(lengths)) {
		path := warcFolder + "/" + name
		if _, err := env.Output.Store.Stat(ctx, path); err != nil && lengths[name] > 0 {
			env.Warn(path + " is no longer in the output folder; a record of the past cannot be made again")
			return
		}
	}
}

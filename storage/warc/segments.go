package warc

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"iter"
	"maps"
	"slices"
	"strings"
	"time"

	"example.com/crawl/storage/files"
	"example.com/crawl/storage/frontier"
)

// Segments is an archive for when no file can be appended to, because the output is in
// a bucket or has many writers. Each batch of exchanges is published as a segment, and
// Join makes WARC files of the segments that were committed.
type Segments struct {
	Output files.Output
	// Loose and Joined are the folders of the segments and of the WARC files, each with its slash.
	Loose, Joined string
	// MaxSize is the size at which a WARC file is full.
	MaxSize int64
}

// Add publishes exchanges, as [Encoder.Encode] wrote them. They are part of the archive
// once the lengths that it returns are committed.
func (s *Segments) Add(ctx context.Context, exchanges iter.Seq2[io.Reader, error]) (map[string]int64, error) {
	staged, err := s.Output.Spool.Write(func(w io.Writer) error {
		for exchange, err := range exchanges {
			if err == nil {
				_, err = io.Copy(w, exchange)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	name := fmt.Sprintf("%s%016x-%.8s", s.Loose, time.Now().UnixNano(), rand.Text())
	return map[string]int64{name: staged.Size}, s.Output.Store.Publish(ctx, []files.Move{{File: staged, Name: name}})
}

// Close does nothing: no file stays open between batches.
func (s *Segments) Close() error { return nil }

// Join moves the committed segments, in order of time, into new WARC files. One that is
// killed writes its last file again.
func (s *Segments) Join(ctx context.Context, state *frontier.Frontier) error {
	lengths, err := state.Lengths(ctx)
	if err != nil {
		return err
	}
	number := 0
	var loose []string
	for _, name := range slices.Sorted(maps.Keys(lengths)) {
		if n, ok := fileNumber(name); ok {
			number = max(number, n+1)
		} else if strings.HasPrefix(name, s.Loose) {
			loose = append(loose, name)
		}
	}
	for ; len(loose) > 0; number++ {
		n := 1
		for size := lengths[loose[0]]; n < len(loose) && size < s.MaxSize; n++ {
			size += lengths[loose[n]]
		}
		if err := s.join(ctx, state, loose[:n], FileName(number)); err != nil {
			return err
		}
		loose = loose[n:]
	}
	return nil
}

func (s *Segments) join(ctx context.Context, state *frontier.Frontier, segments []string, name string) error {
	staged, err := s.Output.Spool.Write(func(w io.Writer) error {
		err := EncodeInfo(w, name, time.Now())
		for i := 0; i < len(segments) && err == nil; i++ {
			err = s.Output.Copy(ctx, w, segments[i])
		}
		return err
	})
	if err == nil {
		_, err = s.Output.Publish(ctx, s.Joined+name, staged)
	}
	if err == nil {
		err = state.Merged(ctx, segments, name, staged.Size)
	}
	if err != nil {
		return err
	}
	return s.Output.RemoveUnplaced(ctx, segments)
}

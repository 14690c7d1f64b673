package seeding

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"path"
	"slices"
	"strings"

	"example.com/crawl/crawler/internal/seeds"
	"example.com/crawl/fetch/weburl"
)

// maxIgnored bounds the options that a warning names.
const maxIgnored = 50

// reading is one pass over a source. It gathers what the user is warned of at the end.
type reading struct {
	*Loader
	ignored []string
	// unchecked is the first file that the checksums do not list.
	unchecked string
}

// read yields a source's seeds as the job takes them, and hands their secrets to the credentials.
func (l *Loader) read(ctx context.Context, source seeds.Source) iter.Seq2[seeds.Seed, error] {
	input := &l.policy.Input
	options := seeds.Options{
		URLColumns: slices.DeleteFunc(slices.Clone(input.URLColumns), func(name string) bool { return name == "" }),
		Sheet:      input.Sheet, CaptionColumn: input.CaptionColumn,
		HashColumn: input.HashColumn, HashAlgorithm: string(input.HashAlgorithm),
		HasProxy: !l.policy.HTTP.Proxy.IsZero(), Stdin: l.stdin, Warn: l.Warn,
	}
	return func(yield func(seeds.Seed, error) bool) {
		r := reading{Loader: l}
		for seed, err := range seeds.Read(ctx, source, options) {
			if err == nil {
				err = r.complete(&seed)
			}
			if err != nil {
				yield(seed, asInputError(ctx, err))
				return
			}
			if !yield(seed, nil) {
				return
			}
		}
		r.warn(source)
	}
}

func asInputError(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return &InputError{err}
}

func (r *reading) complete(seed *seeds.Seed) error {
	if template := r.policy.Template; template != nil && seed.Index == 0 {
		if err := template.Check(seed.Columns.Names()); err != nil {
			return err
		}
	}
	for _, option := range seed.Ignored {
		if len(r.ignored) < maxIgnored && !slices.Contains(r.ignored, option) {
			r.ignored = append(r.ignored, option)
		}
	}
	if seed.Problem != nil {
		return nil
	}
	if seed.Checksum.IsZero() && r.checksums != nil {
		seed.Checksum = r.listedChecksum(seed)
	}
	if seed.Local != nil {
		return nil
	}
	if r.policy.WantsFiles() {
		seed.URL = seeds.DirectLink(seed.URL)
	}
	return r.noteCredentials(seed)
}

func (r *reading) noteCredentials(seed *seeds.Seed) error {
	err := errors.Join(r.credentials.NoteSeed(seed.URL), r.credentials.NoteListed(seed.URL, seed.User, seed.Header))
	for i, user := range seed.MirrorUsers {
		err = errors.Join(err, r.credentials.NoteListed(seed.Mirrors[i], user, nil))
	}
	return err
}

func (r *reading) listedChecksum(seed *seeds.Seed) seeds.Checksum {
	if sum, ok := r.checksums.Lookup(seed.Out); ok && seed.Out != "" {
		return sum
	}
	name := weburl.Unescape(seed.URL.Path())
	sum, ok := r.checksums.Lookup(name)
	if !ok && r.unchecked == "" {
		r.unchecked = path.Base(name)
	}
	return sum
}

func (r *reading) warn(source seeds.Source) {
	if len(r.ignored) > 0 {
		r.Warn(fmt.Sprintf("%s: these are not supported and have no effect: %s", source, strings.Join(r.ignored, ", ")))
	}
	if r.unchecked != "" {
		r.Warn(fmt.Sprintf("%s does not list %s, and perhaps others: they are not checked",
			r.policy.Input.Checksums, r.unchecked))
	}
}

// Package seeding puts a job's seeds into the frontier, as fast as they can be read,
// and remembers how far each input has been read so that a resumed job starts at once.
package seeding

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"example.com/crawl/crawler/internal/inbox"
	"example.com/crawl/crawler/internal/part"
	"example.com/crawl/crawler/internal/policy"
	"example.com/crawl/crawler/internal/seeds"
	"example.com/crawl/crawler/internal/state"
	"example.com/crawl/fetch/weburl"
	"example.com/crawl/storage/frontier"
)

// linger is how long the first seeds wait for more, so that a short list is ordered
// as a whole before any of it is fetched.
const linger = 15 * time.Millisecond

// Loader reads seeds.
type Loader struct {
	// Extra holds the seeds that a program gives in code.
	Extra []part.Request
	// Warn is told of what an input holds that has no effect.
	Warn func(string)
	// FetchChecksums is called if input.checksums is a URL.
	FetchChecksums func(context.Context, weburl.URL) (*seeds.Checksums, error)

	policy       *policy.Policy
	rows         Rows
	credentials  *policy.Credentials
	stdin        io.Reader
	sources      []seeds.Source
	checksums    *seeds.Checksums
	checksumsURL weburl.URL
}

// New finds the profile's inputs. Its error is the user's to mend.
func New(p *policy.Policy, rows Rows, credentials *policy.Credentials, stdin io.Reader) (*Loader, error) {
	l := &Loader{policy: p, rows: rows, credentials: credentials, stdin: stdin}
	var errs []error
	add := func(source seeds.Source, err error) {
		l.sources, errs = append(l.sources, source), append(errs, err)
	}
	for _, arg := range p.Seeds {
		switch {
		case p.LocalSite.HasSeed(arg): // the link check adds its pages
		case p.OnlyImages():
			add(classifyLocal(p, arg))
		default:
			add(seeds.Classify(arg))
		}
	}
	for _, path := range p.Inputs {
		add(seeds.File(path))
	}
	checksumsURL, login, err := weburl.ParseWithUser(p.Input.Checksums)
	switch {
	case login != nil: // which would be stored with the job
		errs = append(errs, errors.New("the URL in input.checksums has a login: give that in http.user"))
	case err == nil:
		l.checksumsURL = checksumsURL
	case p.Input.Checksums != "":
		l.checksums, err = seeds.ReadChecksums(p.Input.Checksums)
		errs = append(errs, err)
	}
	return l, errors.Join(errs...)
}

// Empty reports whether there is nothing to read.
func (l *Loader) Empty() bool {
	return len(l.sources)+len(l.policy.LocalSite.Seeds)+len(l.policy.Requests)+len(l.Extra) == 0
}

// HasStream reports whether an input is standard input or a pipe, which may stay open for long.
func (l *Loader) HasStream() bool {
	return slices.ContainsFunc(l.sources, func(source seeds.Source) bool { return !canBeReadTwice(source) })
}

// ReadCredentials reads only the credentials that the inputs hold, for a run that adds no seeds.
func (l *Loader) ReadCredentials(ctx context.Context, f *frontier.Frontier) error {
	_, err := l.open(ctx, f)
	return err
}

// Prepare does what must come before any request: it reads the credentials that the inputs
// hold or give an origin to, and deals with the inputs that have changed. It returns the
// function that loads the seeds.
func (l *Loader) Prepare(ctx context.Context, s *state.State) (load func(context.Context) error, err error) {
	inputs, err := l.open(ctx, s.Frontier)
	if err != nil {
		return nil, err
	}
	if !l.checksumsURL.IsZero() { // only now is it known where the credentials may go
		l.checksums, err = l.FetchChecksums(ctx, l.checksumsURL)
		if err != nil {
			return nil, err
		}
	}
	var first int64
	for _, in := range inputs {
		in.First = first
		if err := l.rows.Revise(ctx, s, in); err != nil {
			return nil, err
		}
		first += in.Stored.Seeds
	}
	load = func(ctx context.Context) error { return l.load(ctx, s.Frontier, inputs) }
	return load, saveLocalSeeds(ctx, s.Frontier, l.sources)
}

// open finds what the job remembers of each source, and reads its credentials if it may have any.
func (l *Loader) open(ctx context.Context, f *frontier.Frontier) ([]*Input, error) {
	if err := readThrough(l.requests()); err != nil {
		return nil, err
	}
	inputs := make([]*Input, len(l.sources))
	together := map[int64]bool{}
	for i, source := range l.sources {
		name, stamp, err := l.rows.Identify(i, source)
		if err != nil {
			return nil, &InputError{err}
		}
		in := &Input{Source: source, Stamp: stamp, Together: together, Warn: l.Warn}
		in.Seeds = func(ctx context.Context) iter.Seq2[seeds.Seed, error] { return l.read(ctx, source) }
		if name != "" {
			in.Stored, err = f.Source(ctx, name)
			together[in.Stored.ID()] = true
		}
		needsCredentials := in.Stored.Secret || l.credentials.NeedSeeds() || source.Kind == seeds.KindURL
		if err == nil && needsCredentials && canBeReadTwice(source) {
			err = readThrough(in.Seeds(ctx))
		}
		if err != nil {
			return nil, err
		}
		inputs[i] = in
	}
	return inputs, nil
}

// readThrough reads seeds only to find their faults and their credentials.
func readThrough[Seed seeds.Seed | frontier.Link](all iter.Seq2[Seed, error]) error {
	for _, err := range all {
		if err != nil {
			return err
		}
	}
	return nil
}

func (l *Loader) load(ctx context.Context, f *frontier.Frontier, inputs []*Input) error {
	box := inbox.New(f)
	writing, stopWriting := context.WithCancel(ctx)
	group, reading := errgroup.WithContext(ctx)
	group.Go(func() error { return box.Run(writing, linger) })
	group.Go(func() error {
		defer stopWriting()
		if err := l.loadRequests(reading, box); err != nil {
			return err
		}
		var first int64
		for i, in := range inputs {
			var err error
			in.First = first
			if !in.Unchanged() || !in.Stored.Complete {
				err = l.loadInput(reading, f, box, in)
			}
			// A write stores the progress of only one input.
			if err != nil || in.Stored.Name != "" || i == len(inputs)-1 {
				err = errors.Join(err, box.Flush(ctx))
			}
			if err != nil {
				return err
			}
			first += in.Stored.Seeds
		}
		return nil
	})
	return group.Wait()
}

func (l *Loader) loadInput(ctx context.Context, f *frontier.Frontier, box *inbox.Inbox, in *Input) error {
	reader, err := l.rows.Read(f, in)
	if err != nil {
		return err
	}
	progress := frontier.Source{Name: in.Stored.Name, Label: in.String(), Stamp: in.Stamp}
	put := func(additions frontier.Additions) error {
		if progress.Name != "" {
			additions.Source = new(progress)
		}
		return box.Put(ctx, additions)
	}
	for seed, err := range in.Seeds(ctx) {
		if err != nil {
			return err
		}
		progress.Seeds++
		progress.Secret = progress.Secret || seed.HasSecret()
		additions, err := reader.Add(&seed, &progress)
		if err == nil && len(additions.Links) > 0 {
			err = put(additions)
		}
		if err != nil {
			return err
		}
	}
	if err := reader.End(ctx, progress); err != nil {
		return err
	}
	if progress.Seeds == 0 {
		l.Warn(fmt.Sprintf("%s holds no URLs", in))
	}
	progress.Complete = true
	in.Stored = progress
	return put(frontier.Additions{})
}

package seeding

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"strings"

	"example.com/crawl/crawler/internal/cause"
	"example.com/crawl/crawler/internal/policy"
	"example.com/crawl/crawler/internal/seeds"
	"example.com/crawl/crawler/internal/shards"
	"example.com/crawl/fetch/weburl"
	"example.com/crawl/storage/frontier"
)

// noteCredentials hands a seed's secrets to the credentials, and reports whether it had any.
func (l *Loader) noteCredentials(seed *seeds.Seed) (secret bool, err error) {
	if seed.Problem != nil {
		return false, nil
	}
	secret = seed.User != nil || len(seed.Header) > 0
	err = errors.Join(l.credentials.NoteSeed(seed.URL), l.credentials.NoteListed(seed.URL, seed.User, seed.Header))
	for i, user := range seed.MirrorUsers {
		secret = secret || user != nil
		err = errors.Join(err, l.credentials.NoteListed(seed.Mirrors[i], user, nil))
	}
	return secret, err
}

// batchOf returns what the frontier is told of a seed, which is row number position of the job.
func (l *Loader) batchOf(seed *seeds.Seed, source seeds.Source, position int64) frontier.Batch {
	for _, option := range seed.Ignored {
		if !l.warned[option] {
			l.warned[option] = true
			l.Warn(fmt.Sprintf("%s line %d: %s is not supported and has no effect", source, seed.Line, option))
		}
	}
	row, err := l.rowOf(seed, position)
	if err = cmp.Or(seed.Problem, err); err != nil {
		return frontier.Batch{Links: []frontier.Link{badSeed(seed, source, row, err)}}
	}

	link := l.policy.Link(0, seed.URL, policy.SeedReach(seed.URL, 0), cause.Failure{})
	link.Row, link.Priority = row, cmp.Or(seed.Priority, link.Priority)
	if l.isDataset() {
		link.Priority -= int(position / int64(l.policy.Dataset.ShardSize)) // so that shards are completed in turn
	}
	var sum seeds.Checksum
	if !l.isDataset() { // where each row has its own
		sum = l.checksumOf(seed)
	}
	if !sum.IsZero() || len(seed.Mirrors) > 0 || seed.Timeout > 0 || seed.User != nil || len(seed.Header) > 0 {
		link.Options = &frontier.SeedOptions{Algorithm: sum.Algorithm, Checksum: sum.Hex, Timeout: seed.Timeout, Secret: seed.User != nil || len(seed.Header) > 0}
	}
	batch := frontier.Batch{Reserve: l.policy.Reservations(seed.URL, row)}
	if !l.isDataset() { // whose lists come from strangers
		batch.Named = []string{seed.URL.Host()}
	}
	for _, mirror := range seed.Mirrors {
		link.Options.Mirrors = append(link.Options.Mirrors, mirror.String())
		if !l.isDataset() {
			batch.Named = append(batch.Named, mirror.Host())
		}
	}
	batch.Links = []frontier.Link{link}
	return batch
}

// badSeed records a line that cannot be fetched, under a name that no URL has.
func badSeed(seed *seeds.Seed, source seeds.Source, row *frontier.Row, problem error) frontier.Link {
	place := source.String()
	if seed.Line > 0 {
		place = fmt.Sprintf("%s line %d", source, seed.Line)
	}
	name := seed.Raw
	if name == "" || !seed.URL.IsZero() {
		name = strings.TrimSpace(name + " (" + place + ")")
	}
	name = strings.ToValidUTF8(strings.ReplaceAll(name[:min(len(name), 1024)], "\x00", ""), "\uFFFD")
	return frontier.Link{
		URL: name, State: frontier.Failed, Cause: cause.BadInput, Reason: place + ": " + problem.Error(),
		Reach: frontier.Reach{Roles: frontier.Seed}, Row: row,
	}
}

// rowOf returns the row of a seed that wants outputs of its own, or nil.
func (l *Loader) rowOf(seed *seeds.Seed, position int64) (*frontier.Row, error) {
	switch {
	case l.isDataset():
		return shards.NewRow(seed, l.checksumOf(seed), position, l.policy.Dataset.ShardSize)
	case seed.Problem != nil:
		return nil, nil
	case seed.Out != "":
		return &frontier.Row{Key: seed.Out, Position: -1}, nil
	case l.policy.Template != nil:
		name, err := l.policy.Template.Expand(seeds.Row{Index: position, Columns: seed.Columns}, policy.SizeMark, seed.URL)
		if err != nil {
			return nil, err
		}
		return &frontier.Row{Key: name + policy.ExtensionMark, Position: -1}, nil
	}
	return nil, nil
}

func (l *Loader) checksumOf(seed *seeds.Seed) seeds.Checksum {
	if !seed.Checksum.IsZero() || l.checksums == nil || seed.Problem != nil {
		return seed.Checksum
	}
	name := weburl.Unescape(seed.URL.Path())
	if sum, ok := l.checksums.Lookup(seed.Out); ok && seed.Out != "" {
		return sum
	}
	sum, ok := l.checksums.Lookup(name)
	if !ok {
		l.unlisted(path.Base(name))
	}
	return sum
}

// unlisted warns of the first file that goes unchecked.
func (l *Loader) unlisted(name string) {
	if file := l.policy.Input.Checksums; !l.warned[file] {
		l.warned[file] = true
		l.Warn(fmt.Sprintf("%s does not list %s, and perhaps others: they are not checked", file, name))
	}
}

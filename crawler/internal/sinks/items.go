package sinks

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"

	"example.com/crawl/configs"
	"example.com/crawl/crawler/internal/part"
	"example.com/crawl/crawler/internal/refresh"
	"example.com/crawl/crawler/internal/steps"
	"example.com/crawl/crawler/internal/summary"
	"example.com/crawl/pipeline/extract"
	"example.com/crawl/storage/items"
)

type itemSink struct {
	*part.Env
	extractor *extract.Extractor
}

// itemFile is one file of items/.
type itemFile struct {
	rule    string
	format  items.Format
	columns []string
	minimum int
}

// NewItems returns the sink that writes a file in items/ for each extract rule, and for each kind of item that a
// program's own steps give.
func NewItems(_ context.Context, env *part.Env) (part.Sink, error) {
	if len(env.Policy.Extract) == 0 && !env.Policy.HasCustomCode {
		return nil, nil
	}
	extractor, err := steps.Extractor(env.Policy, nil)
	return &itemSink{env, extractor}, err
}

func (s *itemSink) Finish(ctx context.Context, end *part.RunEnd) error {
	if !end.Over && s.Frontier.Job().Pass > 1 {
		return nil
	}
	// A refresh in which nothing was had says nothing of the items.
	answered, err := refresh.Answered(ctx, s.Frontier)
	if err != nil || !answered && s.Policy.Round > 1 {
		return err
	}
	list, err := s.files(ctx)
	if err != nil {
		return err
	}
	for _, file := range list {
		if err := s.write(ctx, end, file); err != nil {
			return err
		}
	}
	return nil
}

func (s *itemSink) files(ctx context.Context) (list []itemFile, err error) {
	p := s.Policy
	for _, rule := range p.Extract {
		list = append(list, itemFile{rule.Name, items.Format(p.ItemsFormat), s.extractor.Columns(rule.Name), rule.Minimum()})
	}
	if !p.HasCustomCode {
		return list, nil
	}
	rules, err := s.Frontier.ItemRules(ctx)
	for _, name := range rules {
		if !slices.ContainsFunc(p.Extract, func(rule configs.ExtractRule) bool { return rule.Name == name }) {
			list = append(list, itemFile{rule: name, format: items.JSONL}) // whose columns are not known
		}
	}
	return list, err
}

// write replaces a rule's file, unless that would put a worse one in place of a good one.
func (s *itemSink) write(ctx context.Context, end *part.RunEnd, file itemFile) error {
	var found int
	staged, err := s.Output.Spool.Write(func(w io.Writer) (err error) {
		found, err = items.Write(w, file.format, file.columns, s.Frontier.Items(ctx, file.rule))
		return err
	})
	if err != nil {
		return err
	}
	written := summary.ItemFile{Rule: file.rule, Count: int64(found)}
	name := "items/" + file.rule + "." + string(file.format)
	_, err = s.Output.Store.Stat(ctx, name)
	tooFew := found < file.minimum
	if !tooFew || found > 0 && errors.Is(err, fs.ErrNotExist) {
		written.Path, err = s.Output.Publish(ctx, name, staged)
		if err != nil {
			return err
		}
	}
	if tooFew && end.Over {
		end.Summary.Shortfalls = append(end.Summary.Shortfalls, fmt.Sprintf(
			"the rule %s found %s, fewer than its min_items of %d (crawl profile try shows what a page gives)",
			file.rule, summary.Plural(written.Count, "item"), file.minimum))
	}
	end.Summary.Items = append(end.Summary.Items, written)
	return nil
}

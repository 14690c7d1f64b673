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
	extractor *extract.Extractor // nil if only a program's own steps give items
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
	extractor, err := steps.Extractor(env.Policy)
	if err != nil {
		return nil, err
	}
	if extractor != nil {
		steps.ExpectSelectors(env.Policy, extractor)
	}
	if len(env.Policy.Extract) == 0 && !env.Policy.HasCustomCode {
		return nil, nil
	}
	sink := &itemSink{Env: env, extractor: extractor}
	hasDownloads := func(rule configs.ExtractRule) bool { return extractor.HasDownloads(rule.Name) }
	if slices.ContainsFunc(env.Policy.Extract, hasDownloads) {
		return &downloadingSink{itemSink: sink}, nil
	}
	return sink, nil
}

func (s *itemSink) Finish(ctx context.Context, end *part.RunEnd) error {
	if !end.Over && s.Frontier.Job().Pass > 1 {
		return nil
	}
	// If no URL was answered in a refresh, the files stay as they are.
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
		list = append(list, itemFile{
			rule: rule.Name, format: items.Format(p.ItemsFormat),
			columns: s.extractor.Columns(rule.Name), minimum: rule.Minimum(),
		})
	}
	if !p.HasCustomCode {
		return list, nil
	}
	rules, err := s.Frontier.ItemRules(ctx)
	for _, name := range rules {
		isOfProfile := slices.ContainsFunc(p.Extract, func(rule configs.ExtractRule) bool { return rule.Name == name })
		if !isOfProfile && !extract.IsDetailName(name) {
			list = append(list, itemFile{rule: name, format: items.JSONL}) // whose columns are not known
		}
	}
	return list, err
}

// write replaces a rule's file, unless that would put a worse one in place of a good one.
func (s *itemSink) write(ctx context.Context, end *part.RunEnd, file itemFile) error {
	var found int
	var counts extract.RowCounts
	store := &rowStore{ctx: ctx, env: s.Env}
	rows := store.Items(file.rule)
	if file.columns != nil {
		rows = s.extractor.Rows(file.rule, store, &counts)
	}
	staged, err := s.Output.Spool.Write(func(w io.Writer) (err error) {
		found, err = items.Write(w, file.format, file.columns, rows)
		return err
	})
	if err != nil {
		return err
	}
	if end.Over {
		s.judgeRows(&end.Summary, file.rule, counts, store)
	}
	written := summary.ItemFile{Rule: file.rule, Count: int64(found)}
	for i, count := range counts.Empty {
		if count > 0 { // the first column is the page's URL
			written.Empty = append(written.Empty, summary.FieldCount{Name: file.columns[i+1], Count: int64(count)})
		}
	}
	name := "items/" + file.rule + "." + string(file.format)
	_, err = s.Output.Store.Stat(ctx, name)
	tooFew := found < file.minimum
	if !tooFew || found > 0 && errors.Is(err, fs.ErrNotExist) {
		publish := s.Output.Publish
		if s.Policy.Round > 1 {
			publish = s.Previous().Replace
		}
		written.Path, err = publish(ctx, name, staged)
		if err != nil {
			return err
		}
	}
	if tooFew && end.Over {
		end.Summary.Shortfalls = append(end.Summary.Shortfalls, fmt.Sprintf(
			"the rule %s found %s, fewer than its min_items of %d (`Try` shows what a page gives)",
			file.rule, summary.Plural(written.Count, "item"), file.minimum))
	}
	end.Summary.Items = append(end.Summary.Items, written)
	return nil
}

// Package diff shows what the latest refresh of a job has changed.
package diff

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"

	"example.com/crawl/crawler/internal/previous"
	"example.com/crawl/crawler/internal/state"
	"example.com/crawl/storage/files"
	"example.com/crawl/storage/frontier"
)

// largestText is the size of the largest file that is compared line by line.
const largestText = 4 << 20

// Job is a stored job, opened for reading.
type Job struct {
	Frontier *frontier.Frontier
	Store    files.Store
}

// WriteAll writes the changes of every URL that has any, and counts those URLs.
func (j Job) WriteAll(ctx context.Context, w io.Writer) (changed int, err error) {
	for record, err := range j.Frontier.Records(ctx) {
		if err != nil {
			return changed, err
		}
		wrote, err := j.Write(ctx, w, record.Entry)
		if err != nil {
			return changed, err
		}
		if wrote {
			changed++
		}
	}
	return changed, nil
}

// Write writes the changes of one URL, and reports whether it has any: a line that names
// it, and then the differences in its text files and its items, in unified form.
func (j Job) Write(ctx context.Context, w io.Writer, e *frontier.Entry) (bool, error) {
	change := e.Result.Change
	if change == "" || change == frontier.Unchanged {
		return false, nil
	}
	fmt.Fprintf(w, "%s %s\n", change, e.URL)
	if change == frontier.Changed {
		for _, output := range changedFiles(&e.Result.Copy) {
			if err := j.writeFile(ctx, w, output); err != nil {
				return true, err
			}
		}
	}
	return true, j.writeItems(ctx, w, e)
}

// changedFiles returns those to show. Where a page has Markdown or items, its markup would only be noise.
func changedFiles(c *frontier.Copy) (changed []frontier.Output) {
	for _, output := range c.Outputs {
		if output.Changed && !state.IsInternal(output.Path) { // as a sample is, which has no file of its own
			changed = append(changed, output)
		}
	}
	if original, ok := c.Output(frontier.OriginalID); ok && len(c.Outputs) == 0 && c.Items == "" {
		changed = append(changed, original)
	}
	return changed
}

func (j Job) writeFile(ctx context.Context, w io.Writer, output frontier.Output) error {
	before, textBefore, errBefore := j.readText(ctx, previous.Name(output.Path))
	now, textNow, errNow := j.readText(ctx, output.Path)
	switch err := errors.Join(errBefore, errNow); {
	case errors.Is(err, fs.ErrNotExist):
		fmt.Fprintf(w, "%s has no earlier version to compare it with\n", output.Path)
	case err != nil:
		return err
	case !textBefore || !textNow:
		fmt.Fprintf(w, "%s and %s differ\n", previous.Name(output.Path), output.Path)
	default:
		fmt.Fprint(w, udiff.Unified(previous.Name(output.Path), output.Path, before, now))
	}
	return nil
}

// readText returns a file's content, unless it is too large or no text.
func (j Job) readText(ctx context.Context, name string) (text string, isText bool, err error) {
	info, err := j.Store.Stat(ctx, name)
	if err != nil || info.Size() > largestText {
		return "", false, err
	}
	data, err := files.Output{Store: j.Store}.Read(ctx, name)
	text = string(data)
	return text, utf8.ValidString(text) && !strings.Contains(text, "\x00"), err
}

func (j Job) writeItems(ctx context.Context, w io.Writer, e *frontier.Entry) error {
	before, errBefore := j.Frontier.PreviousItems(ctx, e.Key())
	now, errNow := j.Frontier.ItemsOf(ctx, e.Key())
	if err := errors.Join(errBefore, errNow); err != nil {
		return err
	}
	switch {
	case e.Result.Change == frontier.Gone: // whose items stay in the state until they are pruned
		before, now = append(before, now...), nil
	case e.Result.Change == frontier.Changed && !e.Result.ItemsChanged:
		return nil
	}
	// Each item is a whole record, so those round it are no help.
	old := lines(before)
	text, err := udiff.ToUnified("previous items", "items", old, udiff.Lines(old, lines(now)), 0)
	fmt.Fprint(w, text)
	return err
}

func lines(items []frontier.Item) string {
	var text strings.Builder
	for _, item := range items {
		fmt.Fprintf(&text, "%s %s\n", item.Rule, item.JSON)
	}
	return text.String()
}

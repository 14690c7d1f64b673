// Package upgrade completes the migration of a job that an earlier release began. The
// frontier migrates its tables; what is left needs the job's profile.
package upgrade

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"example.com/crawl/configs"
	"example.com/crawl/crawler/internal/policy"
	"example.com/crawl/crawler/internal/render"
	"example.com/crawl/crawler/internal/steps"
	"example.com/crawl/crawler/internal/task"
	"example.com/crawl/fetch/retry"
	"example.com/crawl/storage/frontier"
)

// Recipes gives what was made with the job's stored profile the recipes that this release
// has for that profile, so that none of it is made again. It can be repeated after a kill.
func Recipes(ctx context.Context, f *frontier.Frontier) error {
	job := f.Job()
	if job.MigratedFrom == 0 || job.RecipesMigrated {
		return nil
	}
	settings := job.Settings
	if job.Kind != "" {
		profile, _, err := configs.ParseStored([]byte(job.Profile))
		if err != nil {
			return fmt.Errorf("%w: its profile: %s", frontier.ErrDamaged, err.Error())
		}
		p, err := policy.New(profile)
		if err != nil {
			return err
		}
		old, err := recipesOfVersion1(job.Profile)
		if err != nil {
			return fmt.Errorf("%w: its profile: %s", frontier.ErrDamaged, err.Error())
		}
		parents, err := findParents(ctx, f)
		if err != nil {
			return err
		}
		t := translator{old: old, policy: p, image: p.ImageRecipe(), extract: p.ExtractRecipe(), parents: parents}
		if err := f.RewriteResults(ctx, t.translate); err != nil {
			return err
		}
		settings = p.Fingerprint()
	}
	return f.UpdateJob(ctx, func(job *frontier.Job) { job.Settings, job.RecipesMigrated = settings, true })
}

// findParents returns the entries whose links have led to a page of the job.
func findParents(ctx context.Context, f *frontier.Frontier) (map[int64]bool, error) {
	parents := map[int64]bool{}
	for record, err := range f.Records(ctx, frontier.Done) {
		if err != nil {
			return nil, err
		}
		if record.Roles.Has(frontier.Page) && record.Hops == 0 {
			parents[record.Parent] = true
		}
	}
	return parents, nil
}

type translator struct {
	old            version1
	policy         *policy.Policy
	image, extract string
	parents        map[int64]bool
}

func (t translator) translate(result *frontier.OldResult, items []frontier.Item) {
	if result.Archived {
		result.Marks = append(result.Marks, frontier.Mark{OutputID: steps.WARCOutputID})
	}
	if slices.Contains(t.old.pages, result.Recipe) {
		result.Recipe = t.policy.PageRecipe()
		result.Marks = append(result.Marks, frontier.Mark{OutputID: steps.ExtractOutputID, Recipe: t.extract})
	}
	if mayBeShell(&result.Copy, items) && !t.policy.ChecksLinks() { // a check reads every page again anyway
		result.Marks = append(result.Marks, render.Unexamined())
	}
	for i := range result.Outputs {
		if result.Outputs[i].Recipe == t.old.image {
			result.Outputs[i].Recipe = t.image
		}
	}
	result.FollowsLinks = t.parents[result.EntryID]
	result.Items = task.ItemsDigest(items)
	result.Temporary = isTemporary(result.Cause)
}

// mayBeShell reports whether a page may have left its content to scripts, which version 1 did not notice. A page that
// was not saved must be fetched again to find out, so one that has given items or some text is trusted.
func mayBeShell(page *frontier.Copy, items []frontier.Item) bool {
	const someText = 1000
	gaveText := slices.ContainsFunc(page.Outputs, func(output frontier.Output) bool { return output.Bytes > someText })
	return policy.IsHTML(page.ContentType) && (page.Path != "" || len(items) == 0 && !gaveText)
}

// isTemporary tells a temporary failure by its cause, which is all that version 1 stored.
func isTemporary(cause frontier.Cause) bool {
	if status, err := strconv.Atoi(strings.TrimPrefix(string(cause), "http-")); err == nil {
		return retry.ForStatus(status, 0) != retry.Final
	}
	return slices.Contains([]frontier.Cause{
		"connect", "timeout", "stall", "truncated", "proxy", "protocol", "dns", "rate-limited", "robots-unavailable",
		"script-shell", // which this release renders
	}, cause)
}

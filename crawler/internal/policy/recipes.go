package policy

import (
	"fmt"

	"example.com/crawl/configs"
	"example.com/crawl/crawler/internal/recipe"
)

// The recipes below are stored. A new setting joins one in such a way that it adds nothing
// while it is at its default, or else every stored job would be made again.

// ImageRecipe identifies the settings that decide the pixels and the bytes of a picture of a given size.
func (p *Policy) ImageRecipe() string { return p.ImageRecipeFor(p.Images.Format) }

// ImageRecipeFor is ImageRecipe for one of several formats, which adding another leaves as it is.
func (p *Policy) ImageRecipeFor(format configs.ImageFormat) string {
	var r recipe.Recipe
	images := &p.Images
	r.Text("format", string(format))
	r.Int("quality", int64(images.Quality))
	r.Text("fit", string(images.Fit))
	r.Bool("enlarge", images.Enlarge)
	c := images.Background
	r.Text("background", fmt.Sprintf("%02x%02x%02x%02x", c.R, c.G, c.B, c.A))
	r.Int("target_bytes", int64(images.TargetBytes))
	r.Int("min_size", int64(images.MinSize))
	r.Float("max_aspect", images.MaxAspect)
	r.Bool("fingerprint", p.Dataset.Dedupe == configs.DedupeSimilar)
	return r.String()
}

// ExtractRecipe identifies the settings that decide which items and requests are selected from a page's tree.
func (p *Policy) ExtractRecipe() string {
	var r recipe.Recipe
	for _, rule := range p.Extract {
		r.Text("rule", rule.Recipe())
	}
	if len(p.Extract) > 0 {
		r.List("accept", p.Scope.Accept)
	}
	r.List("follow", p.Follow)
	for _, paging := range p.Paginate {
		r.Text("paginate", paging.Recipe())
	}
	r.Bool("pictures", p.Scope.Links == configs.LinksPictures)
	return r.String()
}

// MarkdownRecipe identifies the settings that decide a page's Markdown. It is empty for the defaults.
func (p *Policy) MarkdownRecipe() string {
	if !p.Content.IsSet() {
		return ""
	}
	var r recipe.Recipe
	r.List("select", p.Content.Select)
	r.List("drop", p.Content.Drop)
	return r.String()
}

// PageRecipe identifies the settings that decide which links are taken from a page. Those
// that only choose among the links, such as the depth, can be applied to saved links.
func (p *Policy) PageRecipe() string { return p.pageRecipe }

func pageRecipe(p *configs.Profile) string {
	var r recipe.Recipe
	r.List("follow", p.Follow)
	r.Text("links", string(p.Scope.Links))
	r.Bool("outside", p.Scope.Outside)
	r.Bool("only_assets", p.Scope.Links == configs.LinksNone && p.Scope.Assets)
	return r.String()
}

// Fingerprint changes with the settings that can change a job's results, and not with its
// pace or its credentials. When it does, the job starts again from its seeds, reusing what it can.
func (p *Policy) Fingerprint() string {
	var r recipe.Recipe
	r.Text("page", p.pageRecipe)
	r.Text("extract", p.ExtractRecipe())
	r.List("step", p.CustomSteps)
	for _, request := range p.Requests {
		contentType, body := request.Payload()
		r.List("request", []string{request.Verb(), request.URL, contentType, string(body)})
	}
	addInput(&r, &p.Input)
	addScope(&r, p.Profile)
	p.addOutputs(&r)
	p.addRendering(&r)
	r.Int("max_download", int64(p.Limits.MaxDownload))
	r.Int("max_page_size", int64(p.Limits.MaxPageSize))
	r.Bool("ignore_robots", p.HTTP.IgnoreRobots)
	r.Bool("allow_private", p.HTTP.AllowPrivate)
	r.Bool("insecure", p.HTTP.Insecure)
	r.Text("ca_cert", p.HTTP.CACert)
	return r.String()
}

// LinkRecipe identifies all the settings that decide what a link does to the frontier. It is empty if no pass can
// take over the links of the one before.
func (p *Policy) LinkRecipe() string {
	switch {
	case p.Scope.Links == configs.LinksNone,
		p.Scope.Sitemap,       // which of its links count depends on the seeds
		p.AvoidsUnsafe(),      // the links' texts are needed
		p.Limits.MaxPages > 0: // the pass may end before it has read the pages that it carried
		return ""
	}
	var r recipe.Recipe
	r.Text("settings", p.Fingerprint())
	for _, rule := range p.Rules {
		r.Text("priority", fmt.Sprint(rule.Match, rule.Priority))
	}
	return r.String()
}

func addInput(r *recipe.Recipe, input *configs.Input) {
	r.List("url_column", input.URLColumns)
	r.Text("sheet", input.Sheet)
	r.Text("caption_column", input.CaptionColumn)
	r.Text("hash_column", input.HashColumn)
	r.Text("hash_algorithm", string(input.HashAlgorithm))
	r.Text("name", input.Name)
	r.Text("checksums", input.Checksums)
}

func addScope(r *recipe.Recipe, p *configs.Profile) {
	scope := &p.Scope
	r.Text("mode", string(scope.Mode))
	r.Text("depth", scope.Depth.String())
	r.List("include", scope.Include)
	r.List("exclude", scope.Exclude)
	r.List("accept", scope.Accept)
	r.Bool("assets", scope.Assets)
	r.Bool("sitemap", scope.Sitemap)
	r.Bool("ignore_nofollow", scope.IgnoreNofollow)
	r.List("drop_params", scope.DropParams)
	r.Bool("ignore_traps", scope.IgnoreTraps)
	r.Bool("follow_unsafe", scope.FollowUnsafe)
	for _, rule := range p.Rules {
		if rule.Skip {
			r.Text("skip", rule.Match)
		}
	}
}

func (p *Policy) addOutputs(r *recipe.Recipe) {
	r.Text("files", string(p.Files))
	r.Bool("images", p.Images.Enabled)
	r.Text("image_recipe", p.ImageRecipe())
	for _, size := range p.Images.Sizes {
		r.Text("size", size.String())
	}
	r.Int("max_pixels", p.Images.MaxPixels)
	r.Bool("keep_originals", p.Images.KeepOriginals)
	r.Text("dataset_format", string(p.Dataset.Format))
	r.Int("shard_size", int64(p.Dataset.ShardSize))
	r.Bool("dedupe", p.Dataset.Dedupe.On())
	r.Text("items_format", string(p.ItemsFormat))
	for _, rule := range p.Extract {
		r.Int("min_items", int64(rule.Minimum()))
		r.Text("rows", rule.RowRecipe())
	}
	r.Bool("markdown", p.Markdown)
	r.Text("content", p.MarkdownRecipe())
	r.Bool("mirror", p.Mirror)
	r.Bool("warc", p.WARC)
}

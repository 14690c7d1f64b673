package policy

import (
	"slices"

	"example.com/crawl/configs"
	"example.com/crawl/crawler/internal/recipe"
	"example.com/crawl/fetch/weburl"
	"example.com/crawl/pipeline/images"
	"example.com/crawl/storage/files"
	"example.com/crawl/storage/frontier"
)

// Rendering returns how the page at u is rendered.
func (p *Policy) Rendering(u weburl.URL) configs.Rendering { return p.RenderingWith(p.rulesFor(u)) }

func (p *Policy) rulesFor(u weburl.URL) (rules []configs.Rule) {
	for i, match := range p.rules {
		if match.Match(u) {
			rules = append(rules, p.Rules[i])
		}
	}
	return rules
}

// MayRender reports whether any page of the job could be rendered.
func (p *Policy) MayRender() bool {
	return p.RenderingWith(nil).Mode != configs.RenderNever || slices.ContainsFunc(p.Rules, func(r configs.Rule) bool {
		return p.RenderingWith([]configs.Rule{r}).Mode != configs.RenderNever
	})
}

// WithRoute gives a seed the script route that it was written with, if the page will be rendered.
func (p *Policy) WithRoute(seed weburl.URL, written string) weburl.URL {
	routed := seed.WithRoute(written)
	if routed == seed || p.Rendering(routed).Mode == configs.RenderNever {
		return seed
	}
	return routed
}

// RuleTurnsRenderingOff reports whether a rule says that u is never rendered.
func (p *Policy) RuleTurnsRenderingOff(u weburl.URL) bool {
	return slices.ContainsFunc(p.rulesFor(u), func(r configs.Rule) bool { return r.Render == configs.RenderNever })
}

// ReadsAsPage reports whether the job wants the links or content of an HTML page that it reached in these roles.
func (p *Policy) ReadsAsPage(roles frontier.Role) bool {
	return p.Reading(roles, "text/html") == AsPage
}

// RenderRecipe identifies the settings with which a page is rendered.
func (p *Policy) RenderRecipe(settings configs.Rendering) string {
	var r recipe.Recipe
	r.Text("mode", string(settings.Mode))
	r.Bool("turned_off", p.Render == configs.RenderNever)
	r.Text("wait_for", settings.WaitFor)
	r.Bool("scroll", settings.Scroll)
	r.Text("click", settings.Click)
	r.Bool("screenshot", p.Screenshot)
	r.Bool("saved", p.KeepsOriginal(false))
	return r.String()
}

// addRendering adds to a fingerprint the settings that differ from those of the built-in profile.
func (p *Policy) addRendering(r *recipe.Recipe) {
	usual := (&configs.Profile{Kind: p.Kind}).RenderingWith(nil)
	settings := p.RenderingWith(nil)
	if settings != usual || p.Screenshot || p.Render == configs.RenderNever {
		r.Text("render", p.RenderRecipe(settings))
	}
	for _, rule := range p.Rules {
		if own := p.RenderingWith([]configs.Rule{rule}); own != settings {
			r.Text("render_rule", rule.Match+" "+p.RenderRecipe(own))
		}
	}
}

// RenderedName returns the name of the rendered copy of u.
func RenderedName(u weburl.URL) string {
	return "rendered/" + files.WithExtension(files.Tree(u, ".html"), ".html")
}

// ScreenshotName returns the name of a picture of u. Where there are several sizes, each has a folder.
func (p *Policy) ScreenshotName(u weburl.URL, size configs.Size, format images.Format) string {
	folder := "screenshots/"
	if len(p.Images.Sizes) > 1 {
		folder += SizeName(size) + "/"
	}
	return folder + files.WithExtension(files.Tree(u, ""), format.Ext(), ".html", ".htm", ".xhtml")
}

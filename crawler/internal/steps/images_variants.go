package steps

import (
	"cmp"
	"strings"

	"example.com/crawl/configs"
	"example.com/crawl/crawler/internal/policy"
	"example.com/crawl/pipeline/images"
	"example.com/crawl/storage/frontier"
)

// variant is one size in one format.
type variant struct {
	size       configs.Size
	target     images.Target
	id, recipe string
}

func variantsOf(p *policy.Policy) (variants []variant) {
	for _, size := range p.PictureSizes() {
		for _, format := range p.Images.Format.Each() {
			v := variant{
				size:   size,
				target: images.Target{Size: images.Size{Width: size.Width, Height: size.Height}, Format: images.Format(format)},
				id:     policy.SizeName(size) + "." + cmp.Or(string(format), "auto"),
				recipe: p.ImageRecipeFor(format),
			}
			if format == configs.FormatAuto {
				v.recipe = p.ImageRecipe() // whether it has a file of its own depends on the other formats
			}
			variants = append(variants, v)
		}
	}
	return variants
}

// variantOf returns the variant that an output was planned for, and false if the settings no longer have it.
func (s *imageStep) variantOf(id string) (variant, bool) {
	id, _, _ = strings.Cut(id, "/")
	for _, v := range s.variants {
		if v.id == id {
			return v, true
		}
	}
	return variant{}, false
}

// isCurrent reports whether an output is one that the present settings would make.
func (s *imageStep) isCurrent(output frontier.Output) bool {
	v, ok := s.variantOf(output.ID)
	return ok && v.recipe == output.Recipe
}

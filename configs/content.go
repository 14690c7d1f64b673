package configs

import (
	"fmt"

	"github.com/andybalholm/cascadia"
)

// Content says which part of a page is written as Markdown. Setting either key turns markdown on.
type Content struct {
	// Select lists CSS selectors. The elements that they match are the content, in page order, with nothing cut from
	// them but drop. On a page where none matches, the content is found as usual and the summary counts the page.
	Select []string `yaml:"select"`
	// Drop lists CSS selectors for elements to leave out.
	Drop []string `yaml:"drop"`
}

// IsSet reports whether there is any selector.
func (c Content) IsSet() bool { return len(c.Select)+len(c.Drop) > 0 }

func (p *Profile) checkContent() error {
	if err := p.checkCSS("content.select", p.Content.Select); err != nil {
		return err
	}
	return p.checkCSS("content.drop", p.Content.Drop)
}

func (p *Profile) checkCSS(key string, selectors []string) error {
	for i, selector := range selectors {
		if _, err := cascadia.ParseGroup(selector); err != nil {
			return p.errorAt(fmt.Sprintf("%s[%d]", key, i), fmt.Errorf("%q is not a CSS selector: %w", selector, err))
		}
	}
	return nil
}

// Package colour converts pictures from the colour space that their file names to sRGB.
package colour

import (
	"crypto/sha256"

	lru "github.com/hashicorp/golang-lru/v2"

	"example.com/crawl/pipeline/images/internal/container"
	"example.com/crawl/pipeline/images/internal/raster"
)

// Transform converts to sRGB. It is safe for concurrent use.
type Transform interface {
	// Apply returns a Grey or RGBA copy of m, which has full chroma.
	Apply(a *raster.Arena, m raster.Image) raster.Image
}

// Cache remembers the transforms of recent colour spaces: a site's pictures share a few profiles.
type Cache struct{ recent *lru.Cache[space, Transform] }

type space struct {
	profile    [sha256.Size]byte
	components int
	gamma      float64
	primaries  [8]float64
}

// NewCache returns an empty cache.
func NewCache() *Cache {
	recent, _ := lru.New[space, Transform](16) // fails only for a size below one
	return &Cache{recent}
}

// For returns the transform for a file, or nil if it is sRGB already. Like a browser, it takes a
// damaged or unsuitable profile for none.
func (c *Cache) For(f *container.File) Transform {
	key := space{components: f.Components, gamma: f.Colour.Gamma, primaries: f.Colour.Primaries}
	if len(f.Colour.ICC) > 0 {
		key.profile = sha256.Sum256(f.Colour.ICC)
	} else if key == (space{components: f.Components}) && f.Components != 4 {
		return nil
	}
	t, ok := c.recent.Get(key)
	if !ok {
		if len(f.Colour.ICC) > 0 {
			t = fromProfile(f.Colour.ICC, f.Components)
		} else if f.Components != 4 {
			t = fromPrimaries(key.gamma, key.primaries)
		}
		if t == nil && f.Components == 4 {
			t = defaultInkTable()
		}
		c.recent.Add(key, t)
	}
	return t
}

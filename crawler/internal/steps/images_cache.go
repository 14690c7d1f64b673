package steps

import (
	"context"
	"crypto/sha256"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"

	"example.com/crawl/pipeline/images"
	"example.com/crawl/storage/files"
	"example.com/crawl/storage/frontier"
)

// cachedPictures is how many of a run's latest outputs can serve for an identical image.
const cachedPictures = 16384

type digest = [sha256.Size]byte

// picture is one variant of one image, staged.
type picture struct {
	file                      files.Staged
	output                    frontier.Output
	sourceWidth, sourceHeight int
	missedTarget              bool // it is larger than images.target_bytes
	fingerprint               *images.Fingerprint
}

// pictureCache lets identical images be processed once. It keeps a second link to each
// output in the spool, which costs no memory and, while the output exists, no disk.
type pictureCache struct {
	spool *files.Spool
	made  *lru.Cache[cacheKey, picture]

	mu   sync.Mutex
	busy map[digest]chan struct{}
}

type cacheKey struct {
	source digest
	target images.Target
}

func newPictureCache(spool *files.Spool) *pictureCache {
	// NewWithEvict fails only for a size below one.
	made, _ := lru.NewWithEvict(cachedPictures, func(_ cacheKey, old picture) { old.file.Discard() })
	return &pictureCache{spool: spool, made: made, busy: map[digest]chan struct{}{}}
}

// lock waits until no other task is working on the same bytes.
func (c *pictureCache) lock(ctx context.Context, source digest) (unlock func(), err error) {
	for {
		c.mu.Lock()
		done, busy := c.busy[source]
		if !busy {
			done = make(chan struct{})
			c.busy[source] = done
		}
		c.mu.Unlock()
		if !busy {
			return func() {
				c.mu.Lock()
				defer c.mu.Unlock()
				delete(c.busy, source)
				close(done)
			}, nil
		}
		select {
		case <-done:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// remember adds an output to the cache. If that fails, the picture is simply processed again.
func (c *pictureCache) remember(source digest, target images.Target, made picture) {
	var err error
	made.file, err = c.spool.Link(made.file)
	if err == nil {
		c.made.Add(cacheKey{source, target}, made)
	}
}

// copy stages a copy of a cached output, if there is one.
func (c *pictureCache) copy(source digest, target images.Target) (picture, bool) {
	made, ok := c.made.Get(cacheKey{source, target})
	if !ok {
		return picture{}, false
	}
	var err error
	made.file, err = c.spool.Copy(made.file.Path)
	return made, err == nil
}

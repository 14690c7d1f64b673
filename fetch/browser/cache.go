package browser

import (
	"context"
	"math"
	"net/http"
	"strings"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

const (
	maxCacheBytes = 64 << 20
	// cacheEntryOverhead stands for the header of a response, so that empty ones also fill the cache.
	cacheEntryOverhead = 2 << 10
)

// assetCache keeps the scripts, styles, fonts and pictures that pages share, so that a site is asked for each once
// in a run and not once for every tab.
type assetCache struct {
	mu        sync.Mutex
	responses *simplelru.LRU[assetKey, *Response]
	bytes     int
	// loading has a channel for each request in flight, which is closed when it ends.
	loading map[assetKey]chan struct{}
}

// assetKey includes the page's origin, since what a page may be given depends on it.
type assetKey struct{ url, pageOrigin, originHeader string }

func newAssetCache() *assetCache {
	c := &assetCache{loading: map[assetKey]chan struct{}{}}
	onEvict := func(_ assetKey, resp *Response) { c.bytes -= len(resp.Body) + cacheEntryOverhead }
	c.responses, _ = simplelru.NewLRU(math.MaxInt, onEvict) // fails only for a size below one
	return c
}

func isAsset(req *Request) bool {
	return req.Method == http.MethodGet && (req.Kind == KindScript || req.Kind == KindAsset)
}

// isReusable reports whether the response to an asset's request may serve other pages too.
func isReusable(resp *Response) bool {
	return resp.Status == http.StatusOK && !strings.Contains(resp.Header.Get("Cache-Control"), "no-store")
}

// fetch answers from the cache, waits for the same request of another page, or else asks fetcher.
func (c *assetCache) fetch(ctx context.Context, fetcher Fetcher, req *Request) (*Response, error) {
	key := assetKey{req.URL.String(), req.From.Origin(), req.Header.Get("Origin")}
	for {
		resp, loading := c.lookUpOrClaim(key)
		if resp != nil {
			return resp, nil
		}
		if loading == nil {
			break
		}
		select {
		case <-loading:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
	resp, err := fetcher.Fetch(ctx, req)
	if err != nil {
		resp = nil // what came with the error is no answer for the next page
	}
	c.finish(key, resp)
	return resp, err
}

// lookUpOrClaim returns the response, or a channel to wait on. If it returns neither, the caller must call finish.
func (c *assetCache) lookUpOrClaim(key assetKey) (*Response, <-chan struct{}) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if resp, ok := c.responses.Get(key); ok {
		return resp, nil
	}
	if loading, ok := c.loading[key]; ok {
		return nil, loading
	}
	c.loading[key] = make(chan struct{})
	return nil, nil
}

// finish ends a claim. resp is nil if the request failed.
func (c *assetCache) finish(key assetKey, resp *Response) {
	c.mu.Lock()
	defer c.mu.Unlock()
	close(c.loading[key])
	delete(c.loading, key)
	if resp == nil || !isReusable(resp) {
		return
	}
	header := resp.Header.Clone()
	header.Del("Set-Cookie")
	c.responses.Add(key, &Response{Status: resp.Status, Header: header, Body: resp.Body})
	c.bytes += len(resp.Body) + cacheEntryOverhead
	for c.bytes > maxCacheBytes {
		c.responses.RemoveOldest()
	}
}

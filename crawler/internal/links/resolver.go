package links

import (
	"strings"
	"unsafe"

	"example.com/crawl/fetch/weburl"
	"example.com/crawl/pipeline/markup"
)

// Target is where a reference leads, with room for the caller's own data about it.
type Target[T any] struct {
	URL  weburl.URL
	Err  error // why there is no URL; see [weburl.URL.Resolve]
	Note T     // zero when the Resolver first meets the URL, or has forgotten it
}

// Resolver resolves references through a cache. All spellings of a URL, from
// any page, share one Target. An ordinary reference to a known URL costs one map
// look-up and no allocation. It is not safe for concurrent use.
type Resolver[T any] struct {
	// targets is keyed by URL and, for references that joining does not
	// resolve, also by what they depend on, a space, and the reference.
	targets      map[string]*Target[T]
	self         *Target[T] // of the last "#fragment", as these come in long runs
	key          []byte
	size, budget int
}

// NewResolver returns a Resolver that forgets everything each time it has
// grown to about budget bytes. 8 MiB holds some 40,000 URLs.
func NewResolver[T any](budget int) *Resolver[T] {
	return &Resolver[T]{targets: map[string]*Target[T]{}, budget: budget}
}

// Resolve returns the target of a [Ref.Text] in a page with the given base.
func (r *Resolver[T]) Resolve(base weburl.URL, text []byte) *Target[T] {
	hash := markup.Find(text, 0, '#')
	// The view must not outlive this call: what is kept is built from r.key.
	ref := unsafe.String(unsafe.SliceData(text), len(text))
	if hash > weburl.MaxLength { // a data: URL, most likely, and not worth keeping
		return r.resolve(base, string(text))
	}
	if hash == 0 && r.self != nil && r.self.URL == base {
		return r.self
	}
	head, tail := base.Join(ref[:hash])
	r.key = append(append(r.key[:0], head...), tail...)
	if target := r.targets[string(r.key)]; target != nil && target.URL.String() == string(r.key) {
		if hash == 0 {
			r.self = target
		}
		return target
	}

	ref = ref[:min(hash+1, len(ref))] // with the '#', spaces before it are not trimmed
	context := dependency(base, weburl.Clean(ref))
	joined := len(r.key)
	r.key = append(append(append(r.key, context...), ' '), ref...)
	if target := r.targets[string(r.key[joined:])]; target != nil {
		return target
	}
	target := r.resolve(base, strings.Clone(ref))
	if target.Err != nil || target.URL.String() != string(r.key[:joined]) {
		r.keep(string(r.key[joined:]), target)
	}
	return target
}

// dependency returns as much of base as the target of ref can depend on.
func dependency(base weburl.URL, ref string) string {
	// "http:" and "http:?q" are relative, and keep the base's path as "?q" does.
	_, afterScheme, hasScheme := strings.Cut(ref, ":")
	if keepsPath(ref) || hasScheme && keepsPath(afterScheme) {
		return base.String()
	}
	return base.Folder()
}

func keepsPath(ref string) bool { return ref == "" || ref[0] == '?' || ref[0] == '#' }

func (r *Resolver[T]) resolve(base weburl.URL, ref string) *Target[T] {
	if r.size > r.budget {
		clear(r.targets)
		r.size, r.self = 0, nil
	}
	u, err := base.Resolve(ref)
	if err != nil {
		return &Target[T]{Err: err}
	}
	target := r.targets[u.String()]
	if target == nil {
		target = &Target[T]{URL: u}
		r.keep(u.String(), target)
	}
	return target
}

func (r *Resolver[T]) keep(key string, target *Target[T]) {
	const slot = 64 // a map entry, at the map's usual load
	r.targets[key] = target
	r.size += len(key) + slot + int(unsafe.Sizeof(*target))
	if target.Err != nil {
		r.size += len(key) // the error quotes the reference
	}
}

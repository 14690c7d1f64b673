package markup

// LazySrc returns the attributes in which lazy loaders keep a src, the most usual first.
func LazySrc() []string {
	return []string{"data-src", "data-lazy-src", "data-original", "data-lazy", "data-lazyload", "data-echo"}
}

// LazySrcset is [LazySrc] for a srcset.
func LazySrcset() []string { return []string{"data-srcset", "data-lazy-srcset", "data-original-set"} }

// LazyBackground is [LazySrc] for a background picture.
func LazyBackground() []string { return []string{"data-bg", "data-background-image", "data-bg-image"} }

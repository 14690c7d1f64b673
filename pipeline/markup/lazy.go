package markup

// The attributes in which lazy loaders keep what they will show, the most usual first.
var (
	LazySrc        = []string{"data-src", "data-lazy-src", "data-original", "data-lazy", "data-lazyload", "data-echo"}
	LazySrcset     = []string{"data-srcset", "data-lazy-srcset", "data-original-set"}
	LazyBackground = []string{"data-bg", "data-background-image", "data-bg-image"}
)

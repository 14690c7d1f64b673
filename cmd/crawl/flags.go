package main

// setting is a flag that sets a profile key.
type setting struct {
	name, short string
	// value names the flag's argument. A flag without one is a switch.
	value string
	key   string
	usage string
}

// section is a heading of the help with its flags.
type section struct {
	title    string
	settings []setting
}

// sections is the one table of flags. Parsing, the help and docs/flags.md all
// come from it.
func sections() []section {
	return []section{
		{"Job", []setting{
			{"output", "o", "DIR", "output", "folder, or s3://bucket/prefix, for the results"},
			{"input", "i", "FILE", "inputs", "read seeds from this list or table; may be repeated"},
			{"refresh", "", "", "refresh", "check a finished job's URLs again and fetch what changed"},
			{"accept-changes", "", "", "accept_changes", "adopt the answers that are held as suspect"},
			{"keep-previous", "", "", "keep_previous", "move replaced files to previous/; --keep-previous=false deletes them"},
			{"prune", "", "", "prune", "refresh, and remove the outputs of what is gone"},
			{"prune-most", "", "", "prune_most", "prune, even if most of the job is gone"},
			{"state", "", "DIR", "state", "local folder for the job's state when the output is on S3"},
			{"cluster", "", "URL", "cluster", "share the job among workers through this postgres:// database"},
			{"metrics", "", "ADDR", "metrics", "serve Prometheus metrics, such as on :9090"},
		}},
		{"Scope", []setting{
			{"depth", "", "N", "scope.depth", "most links to follow from a seed; 0 is the seeds and their assets"},
			{"scope", "", "MODE", "scope.mode", "follow pages under each seed's prefix, on its host or on its domain"},
			{"include", "", "GLOB", "scope.include", "fetch only URLs that match; may be repeated"},
			{"exclude", "", "GLOB", "scope.exclude", "do not fetch URLs that match; may be repeated"},
			{"accept", "", "GLOB", "scope.accept", "save only URLs that match, but read all for links; may be repeated"},
			{"follow", "", "SELECTOR", "follow", "follow only the links that this CSS or XPath selects; may be repeated"},
			{"sitemap", "", "", "scope.sitemap", "also take URLs from sitemaps"},
			{"assets", "", "", "scope.assets", "fetch pages' styles, scripts and pictures; --assets=false does not"},
			{"outside", "", "", "scope.outside", "check links that leave the scope, without following them"},
			{
				"drop-param", "", "NAME", "scope.drop_params",
				"remove this query parameter from links, instead of the usual trackers; may be repeated",
			},
			{"ignore-nofollow", "", "", "scope.ignore_nofollow", "follow the links of pages marked nofollow"},
			{"ignore-traps", "", "", "scope.ignore_traps", "follow links that look endless"},
			{"follow-unsafe", "", "", "scope.follow_unsafe", "follow links that sign out or delete, even while signed in"},
			{"base-url", "", "URL", "base_url", "with -p check, the site that a build folder stands for"},
		}},
		{"Pace", []setting{
			{"concurrency", "j", "N", "stages.fetch.concurrency", "the most requests in flight (default automatic)"},
			{"per-host", "", "N", "stages.fetch.per_host", "the most for one host (default 6, more if it has room)"},
			{"delay", "", "TIME", "stages.fetch.delay", "least time between requests to one host"},
			{"limit-rate", "", "BYTES", "stages.fetch.limit_rate", "most bytes a second, such as 2MB"},
			{"timeout", "", "TIME", "stages.fetch.timeout", "longest attempt at one URL"},
			{"stall-timeout", "", "TIME", "stages.fetch.stall_timeout", "longest wait for the next byte"},
			{"retries", "", "N", "stages.fetch.retries", "further attempts after a temporary failure"},
			{
				"discover-concurrency", "", "N", "stages.discover.concurrency",
				"pages read for links at once (default one per CPU)",
			},
			{"process-concurrency", "", "N", "stages.process.concurrency", "bodies processed at once (default one per CPU)"},
		}},
		{"Limits", []setting{
			{"max-pages", "", "N", "limits.max_pages", "stop after this many URLs; the same command continues"},
			{"max-time", "", "TIME", "limits.max_time", "stop after this long; the same command continues"},
			{"max-failures", "", "N|N%", "limits.max_failures", "failed URLs allowed before the exit code is 3 (default 0)"},
			{"max-download", "", "BYTES", "limits.max_download", "largest file"},
			{"max-page-size", "", "BYTES", "limits.max_page_size", "largest page that is read for links or items"},
			{"min-free-disk", "", "BYTES", "limits.min_free_disk", "stop when the disk has less room than this"},
		}},
		{"JavaScript", []setting{
			{"render", "", "WHEN", "render", "run pages' scripts in a browser: auto, always or never"},
			{"browser", "", "PATH", "browser", "the Chromium, Chrome or Edge to run"},
			{"wait-for", "", "SELECTOR", "wait_for", "wait until this CSS selector matches"},
			{"scroll", "", "", "scroll", "scroll to the end while that brings more"},
			{"click", "", "SELECTOR", "click", "click what this CSS selector matches while that brings more"},
			{"screenshot", "", "", "screenshot", "also write a picture of each page"},
			{"render-concurrency", "", "N", "stages.render.concurrency", "pages in the browser at once"},
			{"render-timeout", "", "TIME", "stages.render.timeout", "longest wait for a page to be ready"},
		}},
		{"Tables", []setting{
			{"url-column", "", "NAME", "input.url_column", "column of URLs; may be repeated"},
			{"sheet", "", "NAME", "input.sheet", "sheet of a workbook, by name or number"},
			{"caption-column", "", "NAME", "input.caption_column", "column of a dataset's captions"},
			{"hash-column", "", "NAME", "input.hash_column", "column of checksums to verify"},
			{"hash-algorithm", "", "NAME", "input.hash_algorithm", "md5, sha1, sha256 or sha512, for --hash-column"},
			{"name", "", "TEMPLATE", "input.name", "name outputs by column, such as '{sku}-{size}'"},
			{"checksums", "", "FILE", "input.checksums", "verify downloads against this SHA256SUMS file"},
		}},
		{"Images", []setting{
			{"size", "", "SIZES", "images.sizes", "resize pictures, in any profile: 1600,800w,400x300; none only compresses"},
			{"format", "", "FORMATS", "images.format", "write jpeg, png, webp, avif or gif, or several: webp,jpeg"},
			{"quality", "", "N", "images.quality", "from 1 to 100; below 95, PNG gets a palette"},
			{"fit", "", "FIT", "images.fit", "inside, cover, pad or short-side"},
			{"target-bytes", "", "BYTES", "images.target_bytes", "use the best quality that fits this file size"},
			{"enlarge", "", "", "images.enlarge", "scale up pictures that are smaller than the size"},
			{"background", "", "COLOUR", "images.background", "colour of padding, and behind transparency in a JPEG"},
			{"min-size", "", "PIXELS", "images.min_size", "skip pictures with a shorter side"},
			{"max-aspect", "", "RATIO", "images.max_aspect", "skip pictures that are more elongated"},
			{"max-pixels", "", "N", "images.max_pixels", "refuse pictures with more pixels"},
			{"keep-originals", "", "", "images.keep_originals", "also save pictures as served"},
		}},
		{"Outputs", []setting{
			{"files", "", "LAYOUT", "files", "save bodies as a tree, flat, or none"},
			{"markdown", "", "", "markdown", "also write pages as Markdown"},
			{"content", "", "SELECTOR", "content.select", "write this part of each page as Markdown; may be repeated"},
			{"drop", "", "SELECTOR", "content.drop", "leave this out of the Markdown; may be repeated"},
			{"mirror", "", "", "mirror", "also write a copy whose links work offline"},
			{"warc", "", "", "warc", "also record requests and responses as WARC"},
			{"warc-size", "", "BYTES", "warc_size", "begin the next WARC file at this size"},
			{"items-format", "", "FORMAT", "items_format", "write items as jsonl or csv"},
			{"dataset-format", "", "FORMAT", "dataset.format", "write shards as webdataset or files"},
			{"shard-size", "", "N", "dataset.shard_size", "input rows to a shard"},
			{"dedupe", "", "KIND", "dataset.dedupe", "leave exact or similar copies out of a dataset"},
		}},
		{"HTTP", []setting{
			{
				"header", "H", "HEADER", "http.headers",
				"send 'Name: value' to the seeds' origin, or 'https://host Name: value' to another; may be repeated",
			},
			{
				"user", "", "LOGIN", "http.user",
				"log in as name:password at the seeds' origin, or 'https://host name:password'; may be repeated",
			},
			{"user-agent", "U", "TEXT", "http.user_agent", "User-Agent header"},
			{"netrc", "", "", "http.netrc", "take logins from ~/.netrc"},
			{"cookies", "", "FILE", "http.cookies", "start from this Netscape cookies.txt"},
			{"proxy", "", "URL", "http.proxy", "http, https or socks5 proxy, instead of HTTP_PROXY and HTTPS_PROXY"},
			{"ca-cert", "", "FILE", "http.ca_cert", "trust these certificate authorities (PEM)"},
			{"insecure", "", "", "http.insecure", "do not verify TLS certificates"},
			{"ignore-robots", "", "", "http.ignore_robots", "do not fetch or obey robots.txt"},
			{"allow-private", "", "", "http.allow_private", "let links, redirects and lists lead to private addresses"},
		}},
	}
}

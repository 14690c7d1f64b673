// Package configs holds the profile, which describes one job, with its YAML
// form, its JSON Schema and the built-in profiles.
//
// Start from [Builtin], [Load] or [Parse], change fields or call
// [Profile.Set], then call [Profile.Validate] once. The zero Profile is not
// usable. The comments on the fields are also the text of the schema and of
// the key reference, and give the default of the site profile.
package configs

import "time"

// Profile describes one job: what to fetch, how fast, and what to make of it.
type Profile struct {
	// Extends names the built-in profile or the file whose settings this one
	// starts from. Default site. A list given here replaces the inherited one.
	Extends string `yaml:"extends"`
	// Kind is the built-in profile at the root of the extends chain. No key or
	// flag sets it.
	Kind Kind `yaml:"-"`

	// Seeds are where the job starts: URLs, files that list or tabulate URLs,
	// or - for standard input. A login in a URL moves to http.user.
	Seeds []string `yaml:"seeds" path:"seed"`
	// Requests are seeds with a method or a body. Each must be a query, since it may be sent more than once.
	Requests []Request `yaml:"requests"`
	// Inputs are seeds that are always read as files, whatever their names.
	Inputs []string `yaml:"inputs" path:"file"`
	// BaseURL is the address of the site that the check profile's folder stands
	// for. Links to it are answered from the folder.
	BaseURL string `yaml:"base_url"`
	// Output is the folder, or s3://bucket/prefix, that receives the results.
	// Default crawl-out.
	Output string `yaml:"output" path:"file"`
	// State is the local folder for the job's state when the output is on S3.
	State string `yaml:"state" path:"file"`

	// Input says how tables of URLs are read.
	Input Input `yaml:"input"`
	// Scope says which URLs belong to the job.
	Scope Scope `yaml:"scope"`
	// Stages sets the pace of each stage of the pipeline.
	Stages Stages `yaml:"stages"`
	// Limits bound one file and the whole run.
	Limits Limits `yaml:"limits"`
	// HTTP says how requests are made.
	HTTP HTTP `yaml:"http"`
	// Login signs in through a site's form before the first page is fetched.
	Login FormLogin `yaml:"login"`
	// Rules change the settings of the URLs that match a pattern. Where several
	// match, a later one overrides an earlier.
	Rules []Rule `yaml:"rules"`

	// Follow lists CSS, XPath or JSONPath selectors. If there are any, only the links
	// that they select are followed, anywhere on the host.
	Follow []string `yaml:"follow"`
	// Paginate says how lists lead to their next page. A Link header with rel=next needs no rule.
	Paginate []Paging `yaml:"paginate"`
	// Extract lists the kinds of item to take from pages into items/.
	Extract []ExtractRule `yaml:"extract"`
	// ItemsFormat is the format of the item files. Default jsonl.
	ItemsFormat ItemsFormat `yaml:"items_format"`

	// Render says which pages have their scripts run in a browser: those that
	// need it (auto), all (always) or none (never). By default it is always with
	// wait_for, scroll, click or screenshot; otherwise never in site, download and
	// dataset, and auto in the other profiles.
	Render RenderMode `yaml:"render"`
	// Browser is the Chromium, Chrome or Edge to run. By default an installed one
	// is found, the headless shell first.
	Browser string `yaml:"browser"`
	// WaitFor is a CSS selector that must match before a page counts as ready.
	WaitFor string `yaml:"wait_for"`
	// Scroll scrolls a rendered page to its end for as long as that brings more.
	Scroll bool `yaml:"scroll"`
	// Click is a CSS selector. Each element that it matches is clicked for as
	// long as that brings more. A page gets at most 100 scrolls and clicks.
	Click string `yaml:"click"`
	// Screenshot writes a picture of each rendered page under screenshots/, in
	// the sizes and format that images sets.
	Screenshot bool `yaml:"screenshot"`

	// Files says how bodies are saved as served: under files/HOST/PATH (tree,
	// the default), side by side in files/ (flat), or not at all (none).
	Files Layout `yaml:"files"`
	// Images sets the step that resizes and compresses pictures.
	Images Images `yaml:"images"`
	// Dataset sets the shards of the dataset profile.
	Dataset Dataset `yaml:"dataset"`
	// Markdown writes each page's main content under markdown/.
	Markdown bool `yaml:"markdown"`
	// Content overrides the choice of a page's main content.
	Content Content `yaml:"content"`
	// Mirror writes a copy whose links work offline under mirror/.
	Mirror bool `yaml:"mirror"`
	// WARC records requests and responses under warc/.
	WARC bool `yaml:"warc"`
	// WARCSize is the size at which the next WARC file begins. Default 1GB.
	WARCSize Bytes `yaml:"warc_size" min:"1"`

	// Refresh checks a finished job's URLs again, with conditional requests.
	Refresh bool `yaml:"refresh"`
	// AcceptChanges adopts the answers that would be held as suspect, such as
	// a file that has turned into a page.
	AcceptChanges bool `yaml:"accept_changes"`
	// KeepPrevious moves to previous/ what a refresh, a prune or a corrected
	// row replaces or removes, one version deep. On by default.
	KeepPrevious bool `yaml:"keep_previous"`
	// Prune removes the outputs of the URLs that are gone. It implies refresh.
	Prune bool `yaml:"prune"`
	// PruneMost lets prune remove the outputs of more than half of the job's
	// URLs. It implies prune.
	PruneMost bool `yaml:"prune_most"`

	// Cluster is the postgres:// URL of the database through which workers
	// share the job. By default the job runs in this process.
	Cluster SecretURL `yaml:"cluster"`
	// Metrics is the address that serves Prometheus metrics, such as :9090,
	// on loopback unless it names a host. By default nothing listens.
	Metrics string `yaml:"metrics"`

	// sources tells where each key path was last set, for error messages.
	sources map[string]source
}

// Scope says which URLs belong to the job. Patterns are globs over the whole
// URL, with or without its query.
type Scope struct {
	// Mode says how far pages are followed: under each seed's folder (prefix,
	// the default), on its host, or on its domain with all subdomains.
	Mode ScopeMode `yaml:"mode"`
	// Depth is the most links to follow from a seed; 0 is the seeds and their
	// assets. Default unlimited.
	Depth Depth `yaml:"depth"`
	// Include lists patterns. If there are any, a URL that matches none is not
	// fetched, even an asset.
	Include []string `yaml:"include"`
	// Exclude lists patterns of URLs that are not fetched, even assets.
	Exclude []string `yaml:"exclude"`
	// Accept lists patterns. If there are any, a URL that matches none is not
	// saved, but is still read for links. A file that matches is taken from
	// anywhere on the site if a page in scope links to it.
	Accept []string `yaml:"accept"`
	// Links says what is looked for in a page: nothing (none), its links
	// (pages, the default), or its pictures and links to more (pictures).
	Links Links `yaml:"links"`
	// Assets fetches the styles, scripts, pictures and fonts that pages use,
	// from any host. On by default.
	Assets bool `yaml:"assets"`
	// Outside checks the links that leave the scope, without following them.
	Outside bool `yaml:"outside"`
	// Sitemap also takes URLs from the sitemaps of the seeds' sites.
	Sitemap bool `yaml:"sitemap"`
	// IgnoreNofollow follows the links of pages that are marked nofollow.
	IgnoreNofollow bool `yaml:"ignore_nofollow"`
	// DropParams lists query parameters to remove from the links found; * is
	// any text. By default, the common tracking and session parameters.
	DropParams []string `yaml:"drop_params"`
	// IgnoreTraps follows links that look endless, such as /a/a/a/a/ or a
	// calendar. The crawl then may never end.
	IgnoreTraps bool `yaml:"ignore_traps"`
	// FollowUnsafe requests links that sign out or act on something, such as
	// "Log out" or ?action=delete. A job with any credential skips them otherwise.
	FollowUnsafe bool `yaml:"follow_unsafe"`
}

// Limits bound one file and the whole run. Zero, written none, is no limit.
type Limits struct {
	// MaxDownload is the size of the largest file; a larger one fails. Default
	// 10GB, and none in download.
	MaxDownload Bytes `yaml:"max_download"`
	// MaxPageSize is the size of the largest page, style sheet or sitemap that
	// is read for links or items. Default 64MiB.
	MaxPageSize Bytes `yaml:"max_page_size" min:"1"`
	// MaxPages stops the run after this many URLs, in a state that resumes.
	// Default 0, no limit.
	MaxPages int `yaml:"max_pages" min:"0"`
	// MaxTime stops the run after this long, in a state that resumes. Default
	// none.
	MaxTime time.Duration `yaml:"max_time"`
	// MaxFailures is how many URLs, or what percentage of them, may fail
	// before the exit code is 3. Default 0.
	MaxFailures Tolerance `yaml:"max_failures"`
	// MinFreeDisk is the free space at which the job stops, in a state that
	// resumes. Default 256MB, or a twentieth of a disk smaller than 5 GB.
	MinFreeDisk Bytes `yaml:"min_free_disk"`
}

// HTTP says how requests are made.
type HTTP struct {
	// UserAgent is the User-Agent header, whose first word picks the rules in
	// robots.txt. By default it names this program.
	UserAgent string `yaml:"user_agent"`
	// Headers are sent to one origin each: "Name: value" to the seeds' origin,
	// "https://host Name: value" to the one named. ${VAR} reads the environment.
	Headers []Header `yaml:"headers"`
	// User lists logins for basic authentication: "name:password" for the
	// seeds' origin, "https://host name:password" for the one named.
	User []Login `yaml:"user"`
	// Netrc takes logins from the file that $NETRC names, or from ~/.netrc.
	Netrc bool `yaml:"netrc"`
	// Cookies is a cookies.txt file, in Netscape's format, to start from.
	Cookies string `yaml:"cookies" path:"file"`
	// Proxy is an http, https or socks5 URL. By default HTTP_PROXY, HTTPS_PROXY
	// and NO_PROXY apply.
	Proxy SecretURL `yaml:"proxy"`
	// CACert is a PEM file of certificate authorities to trust.
	CACert string `yaml:"ca_cert" path:"file"`
	// Insecure accepts any TLS certificate, so anyone on the way can read and
	// change the traffic.
	Insecure bool `yaml:"insecure"`
	// IgnoreRobots neither fetches nor obeys robots.txt.
	IgnoreRobots bool `yaml:"ignore_robots"`
	// AllowPrivate lets links, redirects and lists lead to loopback, private
	// and link-local addresses.
	AllowPrivate bool `yaml:"allow_private"`
}

package configs

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"example.com/crawl/fetch/weburl"
	"example.com/crawl/pipeline/extract"
)

// Validate refuses values out of range, bad patterns and selectors, missing
// environment variables and settings that contradict each other, with an
// [*Error]. It opens no file and does not ask for seeds.
//
// It also settles what settings imply: logins move from Seeds to HTTP.User,
// Images.Enabled and Refresh are set where other keys imply them, and the
// paths of cookies, certificates and checksums become absolute. Calling it
// again changes nothing.
func (p *Profile) Validate() error {
	if !slices.Contains(Kinds(), p.Kind) {
		return &Error{Err: errors.New("a profile must come from configs.Builtin, Load or Parse")}
	}
	if err := p.settle(); err != nil {
		return err
	}
	return cmp.Or(
		p.checkValues(reflect.ValueOf(p).Elem(), "", ""),
		p.checkPatterns(),
		p.checkExtraction(),
		p.checkRequests(),
		p.checkLogin(),
		p.checkAddresses(),
		p.checkRendering(),
		p.checkContent(),
		p.checkAgreement(),
	)
}

func (p *Profile) settle() error {
	images := &p.Images
	images.Enabled = images.Enabled || len(images.Sizes) > 0 || images.Format != FormatAuto || images.TargetBytes > 0
	p.Markdown = p.Markdown || p.Content.IsSet()
	p.Prune = p.Prune || p.PruneMost
	p.Refresh = p.Refresh || p.Prune
	// A stored profile may be read from another working directory.
	for _, path := range []*string{&p.HTTP.Cookies, &p.HTTP.CACert, &p.Input.Checksums} {
		if absolute, err := filepath.Abs(*path); *path != "" && err == nil && !strings.Contains(*path, "://") {
			*path = absolute
		}
	}
	return p.moveSeedLogins()
}

// moveSeedLogins makes the logins in seed URLs entries of HTTP.User. It writes
// to no slice that p shares.
func (p *Profile) moveSeedLogins() error {
	p.Seeds = slices.Clone(p.Seeds)
	for i, seed := range p.Seeds {
		clean, login, err := cutLogin(seed)
		if err != nil {
			return p.errorAt(fmt.Sprintf("seeds[%d]", i), err)
		}
		p.Seeds[i] = clean
		if login != nil {
			p.HTTP.User = keepOthers([]Login{*login}, p.HTTP.User, func(l Login) string { return l.Origin })
		}
	}
	return nil
}

// checkValues checks each value under v against its own type and range.
func (p *Profile) checkValues(v reflect.Value, key string, tag reflect.StructTag) error {
	v = reflect.Indirect(v)
	switch {
	case !v.IsValid():
	case isSection(v.Type()):
		for name, field := range keys(v.Type()) {
			if err := p.checkValues(v.FieldByIndex(field.Index), join(key, name), field.Tag); err != nil {
				return err
			}
		}
	case v.Kind() == reflect.Slice:
		for i := range v.Len() {
			if err := p.checkValues(v.Index(i), fmt.Sprintf("%s[%d]", key, i), tag); err != nil {
				return err
			}
		}
	default:
		if err := checkValue(v, tag); err != nil {
			return p.errorAt(key, err)
		}
	}
	return nil
}

func checkValue(v reflect.Value, tag reflect.StructTag) error {
	switch value := v.Interface().(type) {
	case interface{ check() error }:
		return value.check()
	case choice:
		return checkChoice(value, v.String())
	case string:
		if tag.Get("path") != "" && strings.Contains(value, "${") {
			return errors.New("${VAR} is read only in headers, logins, and proxy and cluster URLs; in a URL, write a " +
				"literal ${ as $%7B")
		}
	case Size:
		return new(Size).UnmarshalText([]byte(value.String()))
	case Bytes, time.Duration:
		if v.Int() < 0 {
			return errors.New("must not be negative")
		}
	}
	if least, err := strconv.ParseInt(tag.Get("min"), 10, 64); err == nil && v.Int() < least {
		return fmt.Errorf("must be at least %d, not %s", least, scalarText(v))
	}
	if most, err := strconv.ParseInt(tag.Get("max"), 10, 64); err == nil && v.Int() > most {
		return fmt.Errorf("must be at most %d, not %s", most, scalarText(v))
	}
	return nil
}

func (p *Profile) checkPatterns() error {
	var matches []string
	for _, rule := range p.Rules {
		matches = append(matches, rule.Match)
	}
	for _, list := range []struct {
		key      string
		patterns []string
	}{
		{"scope.include[%d]", p.Scope.Include},
		{"scope.exclude[%d]", p.Scope.Exclude},
		{"scope.accept[%d]", p.Scope.Accept},
		{"rules[%d].match", matches},
	} {
		for i, pattern := range list.patterns {
			if _, err := weburl.CompilePattern(pattern); err != nil {
				return p.errorAt(fmt.Sprintf(list.key, i), err)
			}
		}
	}
	return nil
}

func (p *Profile) checkExtraction() error {
	_, err := extract.Compile(extract.Config{Rules: p.Extract, Follow: p.Follow, Paginate: p.Paginate})
	fault, ok := errors.AsType[*extract.ConfigError](err)
	if !ok {
		return err
	}
	var key string
	for i, part := range fault.Path {
		if _, err := strconv.Atoi(part); i == 1 && err == nil {
			key += "[" + part + "]"
		} else {
			key = join(key, part)
		}
	}
	return p.errorAt(key, fault.Err)
}

func (p *Profile) checkAddresses() error {
	hasScheme := func(address string, schemes ...string) bool {
		u, err := url.Parse(address)
		return err == nil && slices.Contains(schemes, u.Scheme)
	}
	proxy, cluster := p.HTTP.Proxy.Reveal(), p.Cluster.Reveal()
	bucket, _, _ := strings.Cut(strings.TrimPrefix(p.Output, "s3://"), "/")
	_, _, errMetrics := net.SplitHostPort(p.Metrics)
	return p.refuse([]refusal{
		{p.Output == "" || p.Output == "-", "output", "must name a folder"},
		{p.BaseURL != "" && p.Kind != KindCheck, "base_url", "is only for the check profile"},
		{strings.Contains(p.Output, "://") && !hasScheme(p.Output, "s3"), "output", "must be a folder or s3://bucket/prefix"},
		{strings.HasPrefix(p.Output, "s3://") && strings.ContainsAny(bucket, ":@"), "output",
			"must be s3://bucket/prefix: give the keys in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, and the server in " +
				"AWS_ENDPOINT_URL"},
		{proxy != "" && !hasScheme(proxy, "http", "https", "socks5", "socks5h"), "http.proxy",
			"must be a URL that starts with http://, https:// or socks5://"},
		{cluster != "" && !strings.HasPrefix(cluster, "postgres://") && !strings.HasPrefix(cluster, "postgresql://"),
			"cluster",
			"must be a URL such as postgres://user@host/database"},
		{p.Metrics != "" && errMetrics != nil, "metrics", "must be an address such as :9090 or 0.0.0.0:9090"},
		{
			!httpguts.ValidHeaderFieldValue(p.HTTP.UserAgent), "http.user_agent",
			"holds a line break or another control character",
		},
	})
}

// checkAgreement refuses a setting that another would make pointless, rather
// than ignore it in silence.
func (p *Profile) checkAgreement() error {
	const (
		needsLinks  = "has no effect where no links are read (scope.links is none); use another profile, such as site"
		needsSize   = "has no effect without a size (images.sizes)"
		needsImages = "has no effect while pictures are not processed; add images.sizes or images.format"
	)
	images, noLinks := p.Images, p.Scope.Links == LinksNone
	// The dataset profile sets fit and enlarge itself, and may run with no size.
	unsized := len(images.Sizes) == 0 && p.Kind != KindDataset
	folders := map[string]bool{}
	for _, size := range images.Sizes {
		folders[size.String()] = true
	}
	return p.refuse([]refusal{
		{noLinks && p.Scope.Depth > 0, "scope.depth", needsLinks},
		{noLinks && p.Scope.Outside, "scope.outside", needsLinks},
		{noLinks && len(p.Follow) > 0, "follow", needsLinks},
		{p.Scope.Depth < Unlimited, "scope.depth", "must not be negative"},
		{len(folders) < len(images.Sizes), "images.sizes", "lists a size twice"},
		{unsized && images.Fit != FitInside, "images.fit", needsSize},
		{unsized && images.Enlarge, "images.enlarge", needsSize},
		{!images.Enabled && images.Quality > 0, "images.quality", needsImages},
		{!images.Enabled && images.MinSize > 0, "images.min_size", needsImages},
		{!images.Enabled && images.MaxAspect > 0, "images.max_aspect", needsImages},
		{
			images.MaxAspect != 0 && images.MaxAspect < 1, "images.max_aspect",
			"must be at least 1: it is the longer side over the shorter",
		},
		{p.Kind == KindDataset && len(images.Sizes) > 1, "images.sizes", "a dataset has one size"},
		{p.Kind == KindDataset && len(images.Format.Each()) > 1, "images.format", "a dataset has one format"},
		{
			p.Kind != KindDataset && p.Dataset.Format != DatasetWebDataset, "dataset.format",
			"has no effect outside the dataset profile",
		},
		{p.Kind != KindDataset && p.Dataset.Dedupe.On(), "dataset.dedupe", "has no effect outside the dataset profile"},
		{
			p.Mirror && p.Files == FilesNone, "mirror",
			"is made from the saved files, but files is none; use the mirror profile",
		},
		{p.State != "" && p.Cluster.IsZero() && !strings.HasPrefix(p.Output, "s3://"), "state",
			"is only for output to s3://; a folder keeps its own state"},
	})
}

// refusal is a condition that is refused, with the key to blame.
type refusal struct {
	holds        bool
	key, message string
}

func (p *Profile) refuse(refusals []refusal) error {
	for _, f := range refusals {
		if f.holds {
			return p.errorAt(f.key, errors.New(f.message))
		}
	}
	return nil
}

package configs

// choice is a string type with a closed set of values.
type choice interface{ choices() []string }

func names[T ~string](values ...T) []string {
	out := make([]string, len(values))
	for i, v := range values {
		out[i] = string(v)
	}
	return out
}

// Kind names a built-in profile.
type Kind string

// The built-in profiles.
const (
	KindSite     Kind = "site"
	KindDownload Kind = "download"
	KindImages   Kind = "images"
	KindDataset  Kind = "dataset"
	KindScrape   Kind = "scrape"
	KindMarkdown Kind = "markdown"
	KindMirror   Kind = "mirror"
	KindCheck    Kind = "check"
)

// Kinds lists the built-in profiles, the default first.
func Kinds() []Kind {
	return []Kind{KindSite, KindDownload, KindImages, KindDataset, KindScrape, KindMarkdown, KindMirror, KindCheck}
}

// ScopeMode says how far from a seed pages are followed.
type ScopeMode string

// The values of [Scope.Mode].
const (
	ScopePrefix ScopeMode = "prefix"
	ScopeHost   ScopeMode = "host"
	ScopeDomain ScopeMode = "domain"
)

func (ScopeMode) choices() []string { return names(ScopePrefix, ScopeHost, ScopeDomain) }

// Links says what is looked for in a page.
type Links string

// The values of [Scope.Links].
const (
	LinksNone     Links = "none"
	LinksPages    Links = "pages"
	LinksPictures Links = "pictures"
)

func (Links) choices() []string { return names(LinksNone, LinksPages, LinksPictures) }

// Layout says how bodies are saved as served.
type Layout string

// The values of [Profile.Files].
const (
	FilesTree Layout = "tree"
	FilesFlat Layout = "flat"
	FilesNone Layout = "none"
)

func (Layout) choices() []string { return names(FilesTree, FilesFlat, FilesNone) }

// ItemsFormat is the format of item files.
type ItemsFormat string

// The values of [Profile.ItemsFormat].
const (
	ItemsJSONL   ItemsFormat = "jsonl"
	ItemsCSV     ItemsFormat = "csv"
	ItemsParquet ItemsFormat = "parquet"
	ItemsXLSX    ItemsFormat = "xlsx"
)

func (ItemsFormat) choices() []string { return names(ItemsJSONL, ItemsCSV, ItemsParquet, ItemsXLSX) }

// Fit says how a picture meets its box.
type Fit string

// The values of [Images.Fit].
const (
	FitInside    Fit = "inside"
	FitCover     Fit = "cover"
	FitPad       Fit = "pad"
	FitShortSide Fit = "short-side"
)

func (Fit) choices() []string { return names(FitInside, FitCover, FitPad, FitShortSide) }

// DatasetFormat is the form of a shard.
type DatasetFormat string

// The values of [Dataset.Format].
const (
	DatasetWebDataset DatasetFormat = "webdataset"
	DatasetFiles      DatasetFormat = "files"
)

func (DatasetFormat) choices() []string { return names(DatasetWebDataset, DatasetFiles) }

// HashAlgorithm names a checksum algorithm.
type HashAlgorithm string

// The values of [Input.HashAlgorithm].
const (
	HashMD5    HashAlgorithm = "md5"
	HashSHA1   HashAlgorithm = "sha1"
	HashSHA256 HashAlgorithm = "sha256"
	HashSHA512 HashAlgorithm = "sha512"
)

func (HashAlgorithm) choices() []string { return names(HashMD5, HashSHA1, HashSHA256, HashSHA512) }

package configs

// Input says how tables of URLs are read.
type Input struct {
	// URLColumns names the column of URLs, or several. By default it is url,
	// or else the only column that holds URLs. Names match in any letter case,
	// and spaces, _ and - in them do not count.
	URLColumns []string `yaml:"url_column"`
	// Sheet is the name or the number of a workbook's sheet. By default it is
	// the first with a table of URLs.
	Sheet string `yaml:"sheet"`
	// CaptionColumn names the column that becomes a sample's caption. By
	// default it is caption, if there is one.
	CaptionColumn string `yaml:"caption_column"`
	// HashColumn names a column of checksums. A body that does not match its
	// checksum fails; a row whose cell is empty is not checked.
	HashColumn string `yaml:"hash_column"`
	// HashAlgorithm is the algorithm of the checksums in hash_column. Default
	// sha256.
	HashAlgorithm HashAlgorithm `yaml:"hash_algorithm"`
	// Name is a template that names outputs by column, such as {sku}-{n}. A
	// column wins over the built-in fields n, name, host and row. A slash in
	// the template makes a folder, and one in a cell becomes _. By default a
	// file's name follows from its URL.
	Name string `yaml:"name"`
	// Checksums is a file or URL in the form of SHA256SUMS, or one such as
	// disk.iso.sha256 with the digits alone. A download that it lists fails
	// unless it matches.
	Checksums string `yaml:"checksums" path:"seed"`
}

// Dedupe says which samples of a dataset count as copies of an earlier one.
type Dedupe string

// The values of [Dataset.Dedupe].
const (
	DedupeNone    Dedupe = "none"
	DedupeExact   Dedupe = "exact"
	DedupeSimilar Dedupe = "similar"
)

func (Dedupe) choices() []string { return names(DedupeNone, DedupeExact, DedupeSimilar) }

// On reports whether any copies are left out.
func (d Dedupe) On() bool { return d == DedupeExact || d == DedupeSimilar }

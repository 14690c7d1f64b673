package seeds

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// Checksums is the content of a file such as SHA256SUMS. A nil *Checksums is empty.
type Checksums struct {
	byPath map[string]Checksum
	byBase map[string]Checksum // zero where files of one name differ
}

// ReadChecksums reads what sha256sum and its relatives write, in GNU or BSD
// form. It steps over a PGP signature without checking it.
func ReadChecksums(name string) (*Checksums, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, fileError(name, err)
	}
	defer file.Close()
	return ParseChecksums(file, name)
}

// ParseChecksums is [ReadChecksums] for the content of the file with this name or URL.
func ParseChecksums(file io.Reader, name string) (*Checksums, error) {
	sums := &Checksums{byPath: map[string]Checksum{}, byBase: map[string]Checksum{}}
	lines := newLines(decodeText(file))
	armour := false // in the lines that open a signed message
	for l, ok := lines.next(); ok; l, ok = lines.next() {
		text := strings.TrimPrefix(trim(l.text), "- ")
		if text == "-----BEGIN PGP SIGNATURE-----" {
			break
		}
		armour = text == "-----BEGIN PGP SIGNED MESSAGE-----" || armour && text != ""
		if !l.tooLong && (armour || text == "" || isComment(text)) {
			continue
		}
		if err := sums.add(text, filepath.Base(name)); err != nil {
			return nil, fmt.Errorf("%s, line %d: %w", name, l.number, err)
		}
	}
	if err := lines.err(); err != nil {
		return nil, fileError(name, err)
	}
	if len(sums.byPath) == 0 {
		return nil, fmt.Errorf("%s holds no checksums", name)
	}
	return sums, nil
}

func (s *Checksums) add(text, sumsName string) error {
	text, escaped := strings.CutPrefix(text, `\`)
	algorithm, name, digits := splitSum(text)
	if name == "" { // The digest of a.iso, alone in a.iso.sha256.
		name = strings.TrimSuffix(sumsName, path.Ext(sumsName))
	}
	if strings.Trim(digits, "0123456789abcdefABCDEF") != "" || digits == "" {
		return errors.New(`expected "CHECKSUM  NAME" or "SHA256 (NAME) = CHECKSUM"`)
	}
	sum, err := ParseChecksum(algorithm, digits)
	if err != nil {
		return err
	}
	if escaped {
		name = strings.NewReplacer(`\\`, `\`, `\n`, "\n", `\r`, "\r").Replace(name)
	}
	name = strings.TrimPrefix(path.Clean(strings.ReplaceAll(name, `\`, "/")), "/")
	old, listed := s.byPath[name]
	switch {
	case listed && old.Algorithm == sum.Algorithm && old != sum:
		return fmt.Errorf("%q is listed twice with different checksums", name)
	case len(old.Hex) >= len(sum.Hex): // The longest digest is the strongest.
		return nil
	}
	s.byPath[name] = sum
	if other, shared := s.byBase[path.Base(name)]; shared && other != sum && other != old {
		sum = Checksum{}
	}
	s.byBase[path.Base(name)] = sum
	return nil
}

// splitSum splits "ALGORITHM (name) = digits" or "digits *name".
func splitSum(text string) (algorithm, name, digits string) {
	end := strings.IndexAny(text, " \t(")
	if end < 0 {
		return "", "", text
	}
	first, rest := text[:end], strings.TrimLeft(text[end:], " \t")
	if closing := strings.LastIndexByte(rest, ')'); len(first) < 32 && strings.HasPrefix(rest, "(") && closing > 0 {
		return first, rest[1:closing], strings.TrimLeft(rest[closing+1:], " =")
	}
	return "", strings.TrimPrefix(rest, "*"), first
}

// Lookup returns the checksum for a file name or an unescaped URL path. The
// longest listed path that ends name wins; else the last part of name is
// enough, if only one file has it.
func (s *Checksums) Lookup(name string) (Checksum, bool) {
	if s == nil {
		return Checksum{}, false
	}
	for rest, more := name, true; more; _, rest, more = strings.Cut(rest, "/") {
		if sum, ok := s.byPath[rest]; ok {
			return sum, true
		}
	}
	sum := s.byBase[path.Base(name)]
	return sum, !sum.IsZero()
}

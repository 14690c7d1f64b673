package seeds

import (
	"errors"
	"strings"
	"testing"
)

const (
	abcMD5    = "900150983cd24fb0d6963f7d28e17f72"
	abcSHA256 = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"
)

func TestVerify(t *testing.T) {
	for algorithm, digits := range map[string]string{
		"":        abcSHA256,
		"MD5":     strings.ToUpper(abcMD5),
		"sha1":    "a9993e364706816aba3e25717850c26c9cd0d89d",
		"adler32": "024d0127",
		"sha-512": "ddaf35a193617abacc417349ae20413112e6fa4e89a97ea20a9eeee64b55d39a" +
			"2192992a274fc1a836ba3c23a3feebbd454d4423643ce80e2a9ac94fa54ca49f",
	} {
		sum, err := ParseChecksum(algorithm, digits)
		if err := errors.Join(err, sum.Verify(strings.NewReader("abc"))); err != nil {
			t.Errorf("%s: %v", algorithm, err)
		}
		if err := sum.Verify(strings.NewReader("abd")); !errors.Is(err, ErrMismatch) {
			t.Errorf("%s on other content: %v", algorithm, err)
		}
	}
	if _, err := ParseChecksum("sha-256", abcMD5); err == nil {
		t.Error("a short digest was accepted")
	}
}

func TestReadChecksums(t *testing.T) {
	other := strings.Repeat("0", 64)
	sums, err := ReadChecksums(writeFile(t, "SUMS", strings.NewReplacer("$S", abcSHA256, "$M", abcMD5, "$O", other,
		"\n", "\r\n").Replace(
		`-----BEGIN PGP SIGNED MESSAGE-----
Hash: SHA256

# comment
$S *a b.iso
$S  ./x/k
$O  y/k
$S  deep/only
MD5 (c (1).iso) = $M
SHA256 (c (1).iso) = $S
SHA2-256(d)= $S
\$M  e\nf
-----BEGIN PGP SIGNATURE-----
iQIz
`)))
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{
		"/pub/a b.iso": abcSHA256, "/pub/x/k": abcSHA256, "y/k": other, "k": "", "only": abcSHA256,
		"c (1).iso": abcSHA256, "d": abcSHA256, "e\nf": abcMD5, "absent": "",
	} {
		if got, ok := sums.Lookup(name); got.Hex != want || ok != (want != "") {
			t.Errorf("%q: got %v, want %q", name, got, want)
		}
	}

	sums, err = ReadChecksums(writeFile(t, "a.iso.sha256", abcSHA256))
	if _, ok := sums.Lookup("a.iso"); !ok {
		t.Errorf("a lone digest was not found: %v", err)
	}
	for content, want := range map[string]string{
		"":                                  "no checksums",
		"<html>":                            "line 1: expected",
		abcSHA256 + "  a\n" + other + "  a": "line 2: \"a\" is listed twice",
	} {
		if _, err := ReadChecksums(writeFile(t, "SUMS", content)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", content, err, want)
		}
	}
}

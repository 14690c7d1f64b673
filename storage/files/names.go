package files

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"example.com/crawl/fetch/weburl"
)

const (
	// maxSegment is the longest name, in bytes, that common file systems take.
	maxSegment = 255
	// maxFolders leaves room for a file name and the output folder in macOS's 1024-byte paths.
	maxFolders = 512
	// maxExtension is the longest ending, with its dot, that counts as an extension.
	maxExtension = 12
)

// Tree returns HOST/PATH for a URL. A name without an extension gets ext, which
// keeps the page /docs from standing in the way of the folder /docs/.
func Tree(u weburl.URL, ext string) string {
	u = routeAsPath(u)
	host := strings.ReplaceAll(u.Host(), ":", "_")
	segments := strings.Split(host+u.Path(), "/")
	segments = segments[:len(segments)-1]
	for i, segment := range segments {
		segments[i] = Segment(readable(segment))
	}
	return joinFolders(segments) + Leaf(u, ext)
}

// Leaf returns the last part of [Tree]. A query goes before the extension, after an @.
func Leaf(u weburl.URL, ext string) string {
	name := readable(u.Path()[strings.LastIndexByte(u.Path(), '/')+1:])
	if name == "" {
		name = "index"
	}
	stem, own := splitExtension(name)
	if own != "" {
		ext = own
	}
	if query := u.Query(); query != "" {
		stem += "@" + readable(query)
	}
	return Segment(stem + ext)
}

// Relative turns a path that a list asks for into one that stays below its folder.
// It returns "" if nothing is left.
func Relative(name string) string {
	segments := strings.FieldsFunc(name, func(r rune) bool { return r == '/' || r == '\\' })
	segments = slices.DeleteFunc(segments, func(s string) bool { return s == "." || s == ".." })
	if len(segments) == 0 {
		return ""
	}
	for i, segment := range segments {
		segments[i] = Segment(segment)
	}
	last := len(segments) - 1
	return joinFolders(segments[:last]) + segments[last]
}

// joinFolders gives the folders with a final slash, shortened if they are too many.
func joinFolders(folders []string) string {
	if len(folders) == 0 {
		return ""
	}
	joined := strings.Join(folders, "/") + "/"
	if len(joined) <= maxFolders {
		return joined
	}
	return joined[:strings.LastIndexByte(joined[:maxFolders-16], '/')+1] + tag(joined) + "/"
}

// readable decodes a part of a URL. An escaped percent sign stays escaped, so that
// a%252Fb and a%2Fb remain two names.
func readable(part string) string {
	if !strings.Contains(part, "%") {
		return part
	}
	return weburl.Unescape(strings.ReplaceAll(part, "%25", "%2525"))
}

// Segment makes any text one file name that Linux, macOS and Windows all accept
// and that is safe to print. What they would not accept is percent-encoded.
func Segment(text string) string {
	if text == "" {
		return "_"
	}
	var name []byte // text[:copied], escaped
	copied := 0
	for i := 0; i < len(text); {
		r, size := utf8.DecodeRuneInString(text[i:])
		if forbidden(r) || i+size == len(text) && (r == '.' || r == ' ') {
			name, copied = append(name, text[copied:i]...), i+size
			for _, b := range []byte(text[i:copied]) {
				name = fmt.Appendf(name, "%%%02X", b)
			}
		}
		i += size
	}
	text = string(name) + text[copied:]
	if first, _, _ := strings.Cut(text, "."); isDevice(first) {
		text = first + "_" + text[len(first):]
	}
	if len(text) <= maxSegment {
		return text
	}
	return fit(splitExtension(text))
}

func forbidden(r rune) bool {
	switch r {
	case '<', '>', ':', '"', '/', '\\', '|', '?', '*', utf8.RuneError:
		return true
	}
	return unicode.IsControl(r) || r >= utf8.RuneSelf && unicode.Is(unicode.Bidi_Control, r)
}

// isDevice reports whether Windows reserves a name, whatever its extension.
func isDevice(name string) bool {
	name = strings.TrimRight(name, " ")
	if len(name) > len("conout$") {
		return false
	}
	name = strings.ToLower(name)
	if strings.HasPrefix(name, "com") || strings.HasPrefix(name, "lpt") {
		return utf8.RuneCountInString(name) == 4 && strings.ContainsAny(name[3:], "0123456789¹²³")
	}
	return slices.Contains([]string{"con", "prn", "aux", "nul", "conin$", "conout$"}, name)
}

// splitExtension keeps .tar.gz and its like together.
func splitExtension(name string) (stem, ext string) {
	ext = path.Ext(name)
	if len(ext) > maxExtension || len(ext) < 2 || len(ext) == len(name) {
		return name, ""
	}
	stem = name[:len(name)-len(ext)]
	if rest, ok := strings.CutSuffix(stem, ".tar"); ok && rest != "" {
		return rest, ".tar" + ext
	}
	return stem, ext
}

// fit joins stem and tail within the length limit. A stem that is cut ends in a tag
// of the whole, so that long names which differ only at the end stay apart.
func fit(stem, tail string) string {
	if len(stem)+len(tail) <= maxSegment {
		return stem + tail
	}
	tail = tag(stem) + tail
	return strings.ToValidUTF8(stem[:maxSegment-len(tail)], "") + tail
}

func tag(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "~" + hex.EncodeToString(sum[:4])
}

// Extension returns the ending of a name that says what kind of file it is, or "".
func Extension(name string) string {
	_, ext := splitExtension(path.Base(name))
	return ext
}

// WithExtension returns name with the extension ext. The one that it has is
// replaced if it is among replaced, in any letter case, and otherwise stays in front.
func WithExtension(name, ext string, replaced ...string) string {
	folder, leaf := path.Split(name)
	stem, own := splitExtension(leaf)
	if !strings.EqualFold(own, ext) && !slices.Contains(replaced, strings.ToLower(own)) {
		stem = leaf
	}
	return folder + fit(stem, ext)
}

// withTag returns the name that owner gets when name is taken.
func withTag(name, owner string) string {
	folder, leaf := path.Split(name)
	stem, ext := splitExtension(leaf)
	return folder + fit(stem, tag(owner)+ext)
}

// IsVariant reports whether given is name, or name with the suffix that a clash adds.
func IsVariant(given, name string) bool {
	folder, leaf := path.Split(name)
	stem, ext := splitExtension(leaf)
	start := folder + strings.TrimSuffix(fit(stem, tag("")+ext), tag("")+ext) // as withTag shortens it
	return given == name ||
		strings.HasPrefix(given, start+"~") && strings.HasSuffix(given, ext) && path.Dir(given) == path.Dir(name)
}

// fold maps names that macOS or Windows would take for the same to one.
func fold(name string) string {
	for i := range len(name) {
		if name[i] >= utf8.RuneSelf {
			return cases.Fold().String(norm.NFC.String(name))
		}
	}
	return strings.ToLower(name)
}

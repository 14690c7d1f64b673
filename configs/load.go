package configs

import (
	"bytes"
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
)

//go:embed builtin/*.yaml
var builtins embed.FS

//go:embed schema.json
var schema string

// maxFileSize is far above any profile, and stops a mistaken path early.
const maxFileSize = 16 << 20

// Text pasted from a web page may hold these, which YAML takes for letters.
const (
	noBreakSpace = '\u00a0'
	noBreakHint  = "the file has no-break spaces; replace them with plain ones"
)

// Schema returns the JSON Schema of a profile file, for editors.
func Schema() []byte { return []byte(schema) }

// Description says in one line what the built-in profile does.
func (k Kind) Description() string {
	data, _ := builtins.ReadFile("builtin/" + string(k) + ".yaml") // An unknown kind has no description.
	line, _, _ := strings.Cut(string(data), "\n")
	return strings.TrimSpace(strings.TrimPrefix(line, "#"))
}

// Builtin returns a new copy of a built-in profile.
func Builtin[Name ~string](name Name) (*Profile, error) {
	kind := Kind(strings.ToLower(string(name)))
	data, err := builtins.ReadFile("builtin/" + string(kind) + ".yaml")
	if err != nil {
		return nil, &Error{
			Err:        fmt.Errorf("%q is not a built-in profile (%s)", name, strings.Join(names(Kinds()...), ", ")),
			Suggestion: Nearest(string(name), names(Kinds()...)),
		}
	}
	p, err := (&decoder{builtin: kind}).document(data)
	if err != nil {
		return nil, err
	}
	p.Kind, p.Extends, p.sources = kind, string(kind), nil
	return p, nil
}

// Load returns the built-in profile of that name, or else reads the file at
// that path, with the profiles that it extends. Its error is an [*Error].
func Load(nameOrPath string) (*Profile, error) { return load(nameOrPath, "", nil) }

// Parse reads a profile from YAML. Its relative paths, that of extends too,
// start from dir. Its error is an [*Error].
func Parse(data []byte, dir string) (*Profile, error) { return (&decoder{dir: dir}).document(data) }

// ParseStored reads what [Profile.Marshal] wrote. It leaves out the secrets
// that were withheld, and describes each in one of the returned strings, such
// as "http.headers: Authorization: <withheld>".
func ParseStored(data []byte) (p *Profile, withheld []string, err error) {
	d := &decoder{stored: true}
	p, err = d.document(data)
	if err == nil {
		p.upgradeStored()
	}
	return p, d.withheld, err
}

// load is Load for a path that starts from dir. chain holds the files that
// extend this one.
func load(name, dir string, chain []fs.FileInfo) (*Profile, error) {
	if slices.Contains(Kinds(), Kind(strings.ToLower(name))) {
		return Builtin(name)
	}
	path := resolve(dir, name)
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		others, _ := fs.Glob(os.DirFS(filepath.Dir(path)), "*.y*ml") // Only for a suggestion.
		base := filepath.Base(path)
		return nil, &Error{
			Err:        fmt.Errorf("%q is neither a built-in profile nor a file", name),
			Suggestion: cmp.Or(Nearest(name, names(Kinds()...)), Nearest(base, others), Nearest(base+".yaml", others)),
		}
	}
	if err != nil {
		return nil, &Error{Err: err}
	}
	defer file.Close()
	info, errStat := file.Stat()
	data, errRead := io.ReadAll(io.LimitReader(file, maxFileSize+1))
	switch err := cmp.Or(errStat, errRead); {
	case err != nil:
		return nil, &Error{Err: err}
	case len(data) > maxFileSize:
		return nil, &Error{Err: fmt.Errorf("%s is over %s, too large for a profile", path, Bytes(maxFileSize))}
	case slices.ContainsFunc(chain, func(other fs.FileInfo) bool { return os.SameFile(info, other) }):
		return nil, &Error{Err: fmt.Errorf("%s extends itself", path)}
	}
	return (&decoder{file: path, dir: filepath.Dir(path), chain: append(chain, info)}).document(data)
}

// resolve returns where a path that was written in dir leads.
func resolve(dir, path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		if home, err := os.UserHomeDir(); err == nil {
			return filepath.Join(home, rest)
		}
	}
	if dir == "" || path == "" || path == "-" || filepath.IsAbs(path) || strings.Contains(path, "://") {
		return path
	}
	return filepath.Join(dir, path)
}

// document lays one YAML file over the profile that it extends.
func (d *decoder) document(data []byte) (*Profile, error) {
	root, err := d.parse(data)
	if err != nil {
		return nil, err
	}
	d.profile, err = d.base(root)
	if err != nil {
		return nil, err
	}
	if err := d.decodeProfile(root); err != nil {
		return nil, err
	}
	return d.profile, nil
}

// parse returns the root of the only document in data.
func (d *decoder) parse(data []byte) (*yaml.Node, error) {
	if !d.stored && countSeparators(data) > maxValues {
		return nil, &Error{File: d.file, Err: errors.New("the profile has too many values; put long lists of URLs in a file")}
	}
	var root *yaml.Node
	stream := yaml.NewDecoder(bytes.NewReader(data))
	for {
		var document yaml.Node
		err := stream.Decode(&document)
		switch {
		case errors.Is(err, io.EOF) && root == nil:
			return nil, &Error{File: d.file, Err: errors.New("the profile is empty")}
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, d.syntaxError(err, data)
		case len(document.Content) == 0 || isNull(document.Content[0]):
		case root != nil:
			return nil, d.fail(&document, "", errors.New("a second YAML document begins here; a profile is one document"))
		case document.Content[0].Kind != yaml.MappingNode:
			return nil, d.fail(document.Content[0], "",
				errors.New(`a profile is made of "key: value" lines; a list of URLs is a seed, not a profile`))
		default:
			root = document.Content[0]
		}
	}
}

// countSeparators estimates the values in YAML without parsing it, which takes about 300 bytes for each.
func countSeparators(data []byte) int {
	data = bytes.ReplaceAll(data, []byte{0}, nil) // the other half of each character, in UTF-16
	count := 0
	for i, c := range data {
		beforeSpace := i+1 == len(data) || data[i+1] <= ' ' || data[i+1] >= utf8.RuneSelf
		switch {
		case c == ',' || c == '[' || c == '{':
			count += 2 // a key, and its value
		case (c == '-' || c == ':' || c == '?') && beforeSpace:
			count++
		}
	}
	return count
}

// syntaxError words the parser's error, with the usual cause where the line
// shows one. It does not quote the line, which may hold a secret.
func (d *decoder) syntaxError(err error, data []byte) error {
	fault, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		return &Error{File: d.file, Err: err}
	}
	var line, hint string
	if lines := strings.Split(string(data), "\n"); fault.Mark.Line > 0 && fault.Mark.Line <= len(lines) {
		line = lines[fault.Mark.Line-1]
	}
	switch {
	case !utf8.Valid(data):
		hint = "; save the file as UTF-8"
	case strings.HasPrefix(line, "```"):
		hint = "; remove the ``` lines around the profile"
	case bytes.ContainsRune(data, noBreakSpace):
		hint = "; " + noBreakHint
	case strings.HasPrefix(strings.TrimLeft(line, " "), "\t"):
		hint = "; indent with spaces, not tabs"
	case strings.Contains(fault.Message, "escape") || strings.Contains(fault.Message, "hexadecimal"):
		hint = "; put a value with backslashes in 'single quotes'"
	case strings.Contains(line, "*") || strings.Contains(line, "${") || strings.Count(line, "[") > 1:
		hint = "; put patterns, selectors and ${VAR} in quotes"
	}
	return &Error{File: d.file, Line: fault.Mark.Line, Err: fmt.Errorf("not valid YAML: %s%s", fault.Message, hint)}
}

// base returns the profile that root extends.
func (d *decoder) base(root *yaml.Node) (*Profile, error) {
	if d.builtin == KindSite {
		return new(Profile), nil
	}
	for key, value := range pairs(root) {
		if key.Value != "extends" || value.Kind != yaml.ScalarNode || isNull(value) {
			continue
		}
		p, err := load(strings.TrimSpace(value.Value), d.dir, d.chain)
		if fault, ok := errors.AsType[*Error](err); ok && fault.File == "" {
			fault.File, fault.Line, fault.Key = d.file, key.Line, key.Value
		}
		return p, err
	}
	return Builtin(KindSite)
}

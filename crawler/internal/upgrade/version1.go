package upgrade

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"

	"go.yaml.in/yaml/v4"
)

// In version 1 a recipe was a hash of the JSON of Go structs. The types here are those
// structs as they were then, read from the stored profile. They never change.

// version1 holds the recipes that version 1 had for a profile.
type version1 struct {
	image string
	// pages holds all that a page may have. An empty list and none hashed differently, but are stored alike.
	pages []string
}

type profileV1 struct {
	Scope struct {
		Accept          []string
		Links           string
		Assets, Outside bool
	}
	Follow  []string
	Extract []ruleV1
	Images  imagesV1
}

type imagesV1 struct {
	Enabled       bool     `yaml:"-"`
	Sizes         []string `yaml:"-"`
	Format        string
	Quality       int
	Fit           string
	Enlarge       bool
	Background    string
	TargetBytes   string  `yaml:"target_bytes"`
	MinSize       int     `yaml:"min_size"`
	MaxAspect     float64 `yaml:"max_aspect"`
	MaxPixels     int64   `yaml:"-"`
	KeepOriginals bool    `yaml:"-"`
}

type ruleV1 struct {
	Name, Match, Each, JSONLD string
	Fields                    fieldsV1
	MinItems                  *int `yaml:"-"`
}

type fieldV1 struct {
	Name                                         string
	CSS, XPath, Path, Attr, Regex, Type, Decimal string
	List                                         bool
	Fields                                       fieldsV1
}

type fieldsV1 []fieldV1

// UnmarshalYAML reads a mapping from name to field, in its order.
func (f *fieldsV1) UnmarshalYAML(node *yaml.Node) error {
	for i := 0; i+1 < len(node.Content); i += 2 {
		field := fieldV1{Name: node.Content[i].Value}
		if err := node.Content[i+1].Decode(&field); err != nil {
			return err
		}
		*f = append(*f, field)
	}
	return nil
}

func recipesOfVersion1(storedProfile string) (version1, error) {
	var p profileV1
	if err := yaml.Unmarshal([]byte(storedProfile), &p); err != nil {
		return version1{}, err
	}
	if p.Images.Format == "auto" { // which is how the empty string is stored
		p.Images.Format = ""
	}
	old := version1{image: hashV1(p.Images)}
	accepts := [][]string{nil}
	if len(p.Extract) > 0 {
		accepts = spellings(p.Scope.Accept)
	}
	onlyAssets := p.Scope.Links == "none" && p.Scope.Assets
	for _, rules := range spellings(p.Extract) {
		for _, accept := range accepts {
			for _, follow := range spellings(p.Follow) {
				old.pages = append(old.pages, hashV1(rules, accept, follow, p.Scope.Links, p.Scope.Outside, onlyAssets))
			}
		}
	}
	return old, nil
}

// spellings returns a list, or both forms of an empty one.
func spellings[T any](list []T) [][]T {
	if len(list) == 0 {
		return [][]T{nil, {}}
	}
	return [][]T{list}
}

func hashV1(settings ...any) string {
	text, _ := json.Marshal(settings) // these types hold nothing that JSON refuses
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:6])
}

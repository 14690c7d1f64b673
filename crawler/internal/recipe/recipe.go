// Package recipe turns the settings that decide a result into a short identifier. The
// identifier is stored with the result, which is made again when it differs.
//
// Each setting is named where it is added, and one at its zero value is left out. So a
// setting that a later release adds changes no stored recipe until someone uses it.
package recipe

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
)

// Recipe is a list of settings. The zero value is empty.
type Recipe struct{ text []byte }

// Text adds a setting, unless it is empty.
func (r *Recipe) Text(name, value string) {
	if value != "" {
		r.text = fmt.Appendf(r.text, "%s=%q\n", name, value)
	}
}

// List adds each element of a setting.
func (r *Recipe) List(name string, values []string) {
	for _, value := range values {
		r.Text(name, value)
	}
}

// Int adds a setting, unless it is 0.
func (r *Recipe) Int(name string, value int64) {
	if value != 0 {
		r.Text(name, fmt.Sprint(value))
	}
}

// Float adds a setting, unless it is 0.
func (r *Recipe) Float(name string, value float64) {
	if value != 0 {
		r.Text(name, fmt.Sprint(value))
	}
}

// Bool adds a setting, unless it is false.
func (r *Recipe) Bool(name string, value bool) {
	if value {
		r.Text(name, "true")
	}
}

// String returns the identifier.
func (r *Recipe) String() string {
	sum := sha256.Sum256(r.text)
	return hex.EncodeToString(sum[:6])
}

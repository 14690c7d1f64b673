package policy

import "strings"

// RowName returns a row's key as the user knows it.
func RowName(key string) string { return strings.TrimSuffix(key, ExtensionMark) }

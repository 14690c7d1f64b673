package configs

import (
	"cmp"
	"encoding"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
)

// auto is how the empty value of a choice is written.
const auto = "auto"

// setScalar reads text, from a file or a flag, into v.
func setScalar(v reflect.Value, text string) error {
	switch target := v.Addr().Interface().(type) {
	case encoding.TextUnmarshaler:
		return target.UnmarshalText([]byte(text))
	case *time.Duration:
		d, err := parseDuration(text)
		*target = d
		return err
	case choice:
		v.SetString(canonicalChoice(text))
		return checkChoice(target, v.String())
	case *bool:
		switch strings.ToLower(text) {
		case "true", "yes", "on":
			*target = true
		case "false", "no", "off":
			*target = false
		default:
			return fmt.Errorf("%q is neither true nor false", text)
		}
	case *int, *int64:
		n, err := strconv.ParseInt(strings.ReplaceAll(text, "_", ""), 10, v.Type().Bits())
		if err != nil {
			return fmt.Errorf("%q is not a whole number such as 10 or 25000", text)
		}
		v.SetInt(n)
	case *float64:
		n, err := strconv.ParseFloat(text, 64)
		if err != nil || math.IsNaN(n) || math.IsInf(n, 0) {
			return fmt.Errorf("%q is not a number such as 2.5", text)
		}
		*target = n
	default:
		v.SetString(text)
	}
	return nil
}

// scalarText is the inverse of setScalar.
func scalarText(v reflect.Value) string {
	switch value := v.Interface().(type) {
	case encoding.TextMarshaler:
		text, _ := value.MarshalText() // No type of this package fails to marshal.
		return string(text)
	case time.Duration:
		return formatDuration(value)
	case choice:
		return cmp.Or(v.String(), auto)
	default:
		return fmt.Sprint(value)
	}
}

func canonicalChoice(text string) string {
	text = strings.ReplaceAll(strings.ToLower(text), "_", "-")
	switch text {
	case auto:
		return ""
	case "jpg":
		return string(FormatJPEG)
	case "sha-1", "sha-256", "sha-512":
		return strings.ReplaceAll(text, "-", "")
	}
	return text
}

// spellings returns the values of c as they are written.
func spellings(c choice) []string {
	all := c.choices()
	for i, value := range all {
		all[i] = cmp.Or(value, auto)
	}
	return all
}

func checkChoice(c choice, value string) error {
	if slices.Contains(c.choices(), value) {
		return nil
	}
	return &Error{
		Err:        fmt.Errorf("%q is not one of %s", value, strings.Join(spellings(c), ", ")),
		Suggestion: Nearest(value, spellings(c)),
	}
}

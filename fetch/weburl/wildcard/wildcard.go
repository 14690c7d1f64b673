// Package wildcard matches text against a pattern whose only special character
// is a star, as URL patterns and robots.txt rules are.
//
// It is not for import by other modules.
package wildcard

import "strings"

// Match reports whether s consists of the parts, in order, with anything
// between them. The parts are a pattern split at its stars, so there is at
// least one. The first place where a part fits is as good as any later one, so
// s is read once, whatever the pattern.
func Match(parts []string, s string) bool {
	s, ok := strings.CutPrefix(s, parts[0])
	last := len(parts) - 1
	if !ok || last == 0 {
		return ok && s == ""
	}
	for _, part := range parts[1:last] {
		_, s, ok = strings.Cut(s, part)
		if !ok {
			return false
		}
	}
	return strings.HasSuffix(s, parts[last])
}

package tex

import "strings"

func escape(c rune) string {
	switch c {
	case '{', '}', '%', '#', '&', '_', '$':
		return `\` + string(c)
	case '\\':
		return `\backslash `
	case '~':
		return `\sim `
	case '^':
		return `\wedge `
	case '−':
		return "-"
	case '\u2061', '\u2062', '\u2063', '\u2064', '\u200b': // invisible operators and spaces
		return ""
	}
	return string(c)
}

func fontCommand(variant string) string {
	switch variant {
	case "bold", "bold-italic":
		return `\mathbf`
	case "double-struck":
		return `\mathbb`
	case "script":
		return `\mathcal`
	case "fraktur":
		return `\mathfrak`
	}
	return ""
}

func accentAbove(mark string) string {
	switch mark {
	case "^", "ˆ", "\u0302":
		return `\hat`
	case "¯", "‾", "―", "_", "\u0304":
		return `\overline`
	case "→", "\u20d7":
		return `\vec`
	case "~", "˜", "\u0303":
		return `\tilde`
	case "˙", "\u0307":
		return `\dot`
	case "¨", "\u0308":
		return `\ddot`
	case "⏞":
		return `\overbrace`
	}
	return ""
}

func accentBelow(mark string) string {
	switch mark {
	case "_", "¯", "‾", "―", "\u0332":
		return `\underline`
	case "⏟":
		return `\underbrace`
	}
	return ""
}

// enclosure returns the command for a notation of <menclose>.
func enclosure(notation string) string {
	switch {
	case strings.Contains(notation, "strike"):
		return `\cancel`
	case strings.Contains(notation, "radical"):
		return `\sqrt`
	case strings.Contains(notation, "box"), strings.Contains(notation, "circle"):
		return `\boxed`
	case notation == "bottom":
		return `\underline`
	}
	return `\overline`
}

// infix returns the sign for an operator of content MathML that stands between its operands, or "".
func infix(operator string) string {
	switch operator {
	case "plus":
		return "+"
	case "minus":
		return "-"
	case "times":
		return `\cdot `
	case "eq":
		return "="
	case "lt", "gt", "leq", "geq", "neq":
		return `\` + operator + " "
	}
	return ""
}

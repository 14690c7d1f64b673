package tex

import (
	"cmp"
	"strings"
	"unicode/utf8"

	htmldom "github.com/JohannesKaufmann/dom"
	"golang.org/x/net/html"

	"example.com/crawl/pipeline/markdown/internal/dom"
)

// fromMathML translates presentation MathML. Symbols stay as Unicode, which MathJax and KaTeX both accept.
func fromMathML(math *html.Node) string {
	var t translator
	t.children(math)
	return t.String()
}

type translator struct{ strings.Builder }

func (t *translator) children(n *html.Node) {
	for child := range n.ChildNodes() {
		t.node(child)
	}
}

func (t *translator) node(n *html.Node) {
	if n.Type == html.TextNode {
		t.symbols(strings.TrimSpace(n.Data))
	}
	if n.Type != html.ElementNode {
		return
	}
	switch name, parts := asMathML(n); name {
	case "annotation", "annotation-xml", "mphantom", "none":
	case "semantics", "maction":
		t.fill("#", parts)
	case "mi", "mo":
		t.identifier(n)
	case "mtext", "ms":
		t.WriteString(`\text{`)
		t.symbols(characters(n))
		t.WriteString("}")
	case "mspace":
		t.WriteString(`\ `)
		t.children(n) // HTML does not let <mml:mspace/> close itself
	case "menclose":
		t.WriteString(enclosure(dom.Attr(n, "notation")) + "{")
		t.children(n)
		t.WriteString("}")
	case "apply":
		t.apply(parts)
	case "mfrac":
		if thickness := dom.Attr(n, "linethickness"); thickness != "" && strings.Trim(thickness, "0.ptxem") == "" {
			t.fill(`{{#} \atop {#}}`, parts)
		} else {
			t.fill(`\frac{#}{#}`, parts)
		}
	case "msqrt":
		t.WriteString(`\sqrt{`)
		t.join(parts, "")
		t.WriteString("}")
	case "mroot":
		t.fill(`\sqrt[#]{#}`, swapped(parts))
	case "msup":
		t.scripts(parts, "^{#}")
	case "msub":
		t.scripts(parts, "_{#}")
	case "msubsup", "munderover":
		t.scripts(parts, "_{#}^{#}")
	case "mover":
		t.stacked(parts, `\overset{#}{#}`, accentAbove)
	case "munder":
		t.stacked(parts, `\underset{#}{#}`, accentBelow)
	case "mmultiscripts":
		t.multiscripts(parts)
	case "mfenced":
		t.symbols(htmldom.GetAttributeOr(n, "open", "("))
		separator, _ := utf8.DecodeRuneInString(htmldom.GetAttributeOr(n, "separators", ",") + " ")
		t.join(parts, escape(separator))
		t.symbols(htmldom.GetAttributeOr(n, "close", ")"))
	case "mtable":
		t.WriteString(`\begin{matrix}`)
		t.join(parts, ` \\ `)
		t.WriteString(`\end{matrix}`)
	case "mtr", "mlabeledtr":
		t.join(parts, " & ")
	default:
		t.symbols(glyph(n))
		t.children(n)
	}
}

// fill writes the pattern with the next part in place of each #.
func (t *translator) fill(pattern string, parts []*html.Node) {
	for i, literal := range strings.Split(pattern, "#") {
		if i > 0 && i <= len(parts) {
			t.node(parts[i-1])
		}
		t.WriteString(literal)
	}
}

func (t *translator) join(parts []*html.Node, separator string) {
	for i, part := range parts {
		if i > 0 {
			t.WriteString(separator)
		}
		t.node(part)
	}
}

// scripts writes a base and then its subscript or superscript.
func (t *translator) scripts(parts []*html.Node, pattern string) {
	if len(parts) > 0 && len(htmldom.AllChildElements(parts[0])) == 0 {
		t.fill("#"+pattern, parts)
	} else {
		t.fill("{#}"+pattern, parts)
	}
}

// stacked writes a base with a mark above or below it.
func (t *translator) stacked(parts []*html.Node, pattern string, accent func(mark string) string) {
	if len(parts) == 2 {
		mark, _ := dom.ShortText(parts[1])
		if command := accent(mark); command != "" {
			t.fill(command+"{#}", parts)
			return
		}
	}
	t.fill(pattern, swapped(parts))
}

// multiscripts writes a base with pairs of scripts after it and, following <mprescripts>, before it.
func (t *translator) multiscripts(parts []*html.Node) {
	for i, part := range parts {
		if part.Data == "mprescripts" {
			t.scriptPairs(parts[i+1:])
			parts = parts[:i]
			break
		}
	}
	if len(parts) > 0 {
		t.node(parts[0])
		t.scriptPairs(parts[1:])
	}
}

func (t *translator) scriptPairs(parts []*html.Node) {
	for ; len(parts) >= 2; parts = parts[2:] {
		t.fill("{}_{#}^{#}", parts)
	}
}

// identifier writes a variable, an operator or the name of a function.
func (t *translator) identifier(n *html.Node) {
	name := strings.TrimSpace(characters(n))
	command := fontCommand(dom.Attr(n, "mathvariant"))
	if len(name) > 1 && strings.Trim(strings.ToLower(name), "abcdefghijklmnopqrstuvwxyz") == "" {
		command = cmp.Or(command, `\operatorname`)
	}
	if command == "" {
		t.symbols(name)
		return
	}
	t.WriteString(command + "{")
	t.symbols(name)
	t.WriteString("}")
}

func (t *translator) symbols(text string) {
	for _, c := range text {
		t.WriteString(escape(c))
	}
}

// apply writes content MathML, which gives an operator and then its operands.
func (t *translator) apply(parts []*html.Node) {
	if len(parts) == 0 {
		return
	}
	operator, operands := withoutPrefix(parts[0].Data), parts[1:]
	switch {
	case operator == "divide":
		t.fill(`\frac{#}{#}`, operands)
		return
	case operator == "power":
		t.fill(`{#}^{#}`, operands)
		return
	case infix(operator) != "" && len(operands) > 1:
		t.WriteString("(")
		t.join(operands, infix(operator))
	default:
		t.WriteString(`\operatorname{`)
		t.symbols(cmp.Or(strings.TrimSpace(characters(parts[0])), operator))
		t.WriteString("}(")
		t.join(operands, ",")
	}
	t.WriteString(")")
}

func swapped(parts []*html.Node) []*html.Node {
	if len(parts) < 2 {
		return parts
	}
	return []*html.Node{parts[1], parts[0]}
}

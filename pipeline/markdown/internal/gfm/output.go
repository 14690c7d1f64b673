package gfm

import (
	"bytes"
	"strings"
)

// maxNesting is the deepest that lists and quotations are indented. Deeper ones keep their text.
const maxNesting = 16

// output holds the Markdown, and starts each line with the marks of the lists and quotations that are open.
type output struct {
	text  bytes.Buffer
	limit int
	// containers are the open list items and quotations, outermost first.
	containers []container
	// tight leaves out the blank line before the next block.
	tight bool
	// rule asks for a thematic break before the next block.
	rule bool
	// checkbox is written before the next paragraph.
	checkbox string
}

// container is a list item or a quotation. Nothing is written for one that stays empty.
type container struct {
	firstPrefix, prefix string
	started             bool
}

func (o *output) full() bool { return o.text.Len() > o.limit }

// open starts a container whose first line and further lines have the given prefixes.
func (o *output) open(firstPrefix, prefix string) {
	o.containers = append(o.containers, container{firstPrefix: firstPrefix, prefix: prefix})
}

// close ends the innermost container, and reports whether anything was written in it.
func (o *output) close() bool {
	last := o.containers[len(o.containers)-1]
	o.containers = o.containers[:len(o.containers)-1]
	o.tight = false
	o.checkbox = ""
	return last.started
}

// atItemStart reports whether the innermost container is a list item that is still empty.
func (o *output) atItemStart() bool {
	return o.inItem() && !o.containers[len(o.containers)-1].started
}

func (o *output) inItem() bool {
	return len(o.containers) > 0 && o.containers[len(o.containers)-1].prefix[0] == ' '
}

// addRule asks for a thematic break. One is written only between two blocks outside all containers.
func (o *output) addRule() { o.rule = o.text.Len() > 0 && len(o.containers) == 0 }

func (o *output) writeParagraph(text string) {
	if text != "" {
		o.writeBlock(o.checkbox + text)
	}
}

func (o *output) writeBlock(block string) {
	if o.rule {
		o.text.WriteString("\n***\n")
	}
	if o.text.Len() > 0 && (!o.tight || o.rule || len(o.containers) > maxNesting) {
		o.writeBlankLine()
	}
	o.tight, o.rule, o.checkbox = false, false, ""
	for line := range strings.SplitSeq(block, "\n") {
		switch {
		case o.full():
			return
		case line == "":
			o.writeBlankLine()
		default:
			o.writeLine(line)
		}
	}
}

func (o *output) writeLine(line string) {
	for i := range min(len(o.containers), maxNesting) {
		c := &o.containers[i]
		if c.started {
			o.text.WriteString(c.prefix)
		} else {
			o.text.WriteString(c.firstPrefix)
		}
		c.started = true
	}
	o.text.WriteString(line)
	o.text.WriteByte('\n')
}

func (o *output) writeBlankLine() {
	var prefix strings.Builder
	for _, c := range o.containers[:min(len(o.containers), maxNesting)] {
		if c.started {
			prefix.WriteString(c.prefix)
		}
	}
	o.text.WriteString(strings.TrimRight(prefix.String(), " "))
	o.text.WriteByte('\n')
}

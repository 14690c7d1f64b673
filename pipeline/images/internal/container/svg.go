package container

import (
	"bytes"
	"encoding/xml"
	"io"
	"math"
	"strconv"
	"strings"
)

// maxSVGPrologue is how far into a file its root element is looked for.
const maxSVGPrologue = 64 << 10

func isSVG(head []byte) bool {
	_, ok := svgRoot(head)
	return ok
}

// svgRoot returns the root element if data is XML and that is <svg>.
func svgRoot(data []byte) (xml.StartElement, bool) {
	head := bytes.TrimPrefix(data[:min(len(data), maxSVGPrologue)], []byte("\ufeff"))
	if !hasPrefix(bytes.TrimSpace(head), "<") || !bytes.Contains(head, []byte("svg")) {
		return xml.StartElement{}, false
	}
	decoder := xml.NewDecoder(bytes.NewReader(head))
	decoder.Strict = false
	decoder.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil } // only ASCII is needed
	for {
		token, err := decoder.RawToken()
		if err != nil {
			return xml.StartElement{}, false
		}
		if element, ok := token.(xml.StartElement); ok {
			return element, element.Name.Local == "svg"
		}
	}
}

// readSVG reads the size where the file gives one in pixels, and otherwise leaves it zero.
func (f *File) readSVG() error {
	root, _ := svgRoot(f.Data)
	for _, attribute := range root.Attr {
		length, err := strconv.ParseFloat(strings.TrimSuffix(attribute.Value, "px"), 64)
		switch {
		case err != nil || !(length >= 1 && length <= math.MaxInt32):
		case attribute.Name.Local == "width":
			f.Width = int(math.Round(length))
		case attribute.Name.Local == "height":
			f.Height = int(math.Round(length))
		}
	}
	if f.Width == 0 || f.Height == 0 {
		f.Width, f.Height = 0, 0
	}
	endTag := "</" + strings.TrimPrefix(root.Name.Space+":svg", ":")
	isEmpty := bytes.HasSuffix(bytes.TrimSpace(f.Data), []byte("/>")) && bytes.Count(f.Data, []byte("/>")) == 1
	if !isEmpty && !bytes.Contains(f.Data, []byte(endTag)) {
		return ErrCutShort
	}
	return nil
}

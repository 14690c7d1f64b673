package container

import (
	"bytes"
	"iter"
	"slices"
)

// HasBrand reports whether head starts an ISO base media file that lists one of the brands.
func HasBrand(head []byte, brands ...string) bool {
	if !hasPrefix(from(head, 4), "ftyp") {
		return false
	}
	for brand := range slices.Chunk(from(head[:min(bigEndian(head, 0, 4), len(head))], 8), 4) {
		if slices.Contains(brands, string(brand)) {
			return true
		}
	}
	return false
}

func boxes(rest []byte) iter.Seq[chunk] {
	return func(yield func(chunk) bool) {
		for {
			start, end := 8, bigEndian(rest, 0, 4)
			switch end {
			case 0:
				end = len(rest)
			case 1:
				start, end = 16, bigEndian(rest, 12, 4)
			}
			if end < start || end > len(rest) || !yield(chunk{string(rest[4:8]), rest[:end], rest[start:end]}) {
				return
			}
			rest = rest[end:]
		}
	}
}

// box returns the body of the first box with the name, or nil.
func box(data []byte, name string) []byte {
	for b := range boxes(data) {
		if b.name == name {
			return b.body
		}
	}
	return nil
}

// readAVIF reads the properties of the primary item (ISO/IEC 23008-12). EXIF does not turn an AVIF.
func (f *File) readAVIF() {
	f.Animated = box(f.Data, "moov") != nil
	meta := from(box(f.Data, "meta"), 4)
	properties := slices.Collect(boxes(box(box(meta, "iprp"), "ipco")))
	f.Alpha = slices.ContainsFunc(properties, func(p chunk) bool { return p.name == "auxC" })
	for _, index := range primaryProperties(meta) {
		if index < 1 || index > len(properties) {
			continue
		}
		switch p := properties[index-1]; p.name {
		case "ispe":
			f.Width, f.Height = bigEndian(p.body, 4, 4), bigEndian(p.body, 8, 4)
		case "irot":
			for range bigEndian(p.body, 0, 1) & 3 {
				f.Orientation = f.Orientation.turnedLeft()
			}
		case "imir":
			f.Orientation = f.Orientation.mirrored(bigEndian(p.body, 0, 1)&1 == 1)
		case "colr":
			if hasPrefix(p.body, "nclx") {
				f.Colour.Primaries = codedPrimaries(bigEndian(p.body, 4, 2))
			} else {
				f.Colour.ICC = from(p.body, 4)
			}
		}
	}
}

// primaryProperties lists the primary item's properties in the order that they apply, counting from 1.
func primaryProperties(meta []byte) []int {
	idLen := func(fullBox []byte) int { return 2 + 2*min(bigEndian(fullBox, 0, 1), 1) }
	pitm, ipma := box(meta, "pitm"), box(box(meta, "iprp"), "ipma")
	primary := bigEndian(pitm, 4, idLen(pitm))
	indexLen := 1 + bigEndian(ipma, 3, 1)&1
	for entry := from(ipma, 8); len(entry) > 0; {
		count, list := bigEndian(entry, idLen(ipma), 1), from(entry, idLen(ipma)+1)
		if bigEndian(entry, 0, idLen(ipma)) == primary {
			indexes := make([]int, count)
			for i := range indexes {
				indexes[i] = bigEndian(list, i*indexLen, indexLen) &^ (1 << (8*indexLen - 1)) // less the "essential" bit
			}
			return indexes
		}
		entry = from(list, count*indexLen)
	}
	return nil
}

// stripAVIF returns nil for a file with metadata, since taking an item out would move every offset in the file.
func stripAVIF(data []byte) []byte {
	for _, sign := range []string{"Exif", "application/rdf+xml", "xmpmeta", "udta"} {
		if bytes.Contains(data, []byte(sign)) {
			return nil
		}
	}
	return bytes.Clone(data)
}

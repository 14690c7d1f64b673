package dataset

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"
)

// TarWriter writes a WebDataset shard. The same samples give the same bytes.
type TarWriter struct {
	tar    *tar.Writer
	layout Layout
}

// NewTarWriter returns a writer of one shard to w, which it does not buffer.
func NewTarWriter(w io.Writer, l Layout) *TarWriter {
	return &TarWriter{tar.NewWriter(w), l}
}

// Add writes a sample's members, and so nothing for a sample that failed.
func (w *TarWriter) Add(s Sample) error {
	for _, m := range w.layout.Members(s) {
		header := &tar.Header{Name: m.Name, Size: int64(len(m.Data)), Mode: 0o644, ModTime: time.Unix(0, 0)}
		if err := w.tar.WriteHeader(header); err != nil {
			return fmt.Errorf("pack %s: %w", m.Name, err)
		}
		if _, err := w.tar.Write(m.Data); err != nil {
			return fmt.Errorf("pack %s: %w", m.Name, err)
		}
	}
	return nil
}

// Close ends the shard. It does not close the underlying writer.
func (w *TarWriter) Close() error { return w.tar.Close() }

// Shard gives access to the images of a packed shard, so that it can be packed
// again with more samples. The zero value has none.
type Shard struct {
	images map[string]packedImage
}

type packedImage struct {
	ext  string
	data *io.SectionReader
}

// OpenShard indexes the tar in r, which must stay open while the Shard is used. Of a tar that is
// cut or damaged, it finds the whole images before that place.
func OpenShard(r io.ReaderAt, size int64) (*Shard, error) {
	file := io.NewSectionReader(r, 0, size)
	members := tar.NewReader(file)
	shard := &Shard{images: map[string]packedImage{}}
	for {
		header, err := members.Next()
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, tar.ErrHeader) {
			return shard, nil
		}
		if err != nil {
			return nil, fmt.Errorf("read shard: %w", err)
		}
		key, ext, _ := strings.Cut(header.Name, ".")
		offset, _ := file.Seek(0, io.SeekCurrent) // Asking for the position cannot fail.
		if ext != MetadataExt && ext != CaptionExt && offset+header.Size <= size {
			shard.images[key] = packedImage{ext, io.NewSectionReader(r, offset, header.Size)}
		}
	}
}

// Size returns the length of the image with a [Key], or 0 if there is none.
func (s *Shard) Size(key string) int64 {
	if image, ok := s.images[key]; ok {
		return image.data.Size()
	}
	return 0
}

// ErrNoImage is the error of [Shard.Image] for a key that the shard lacks.
var ErrNoImage = errors.New("no such image in the shard")

// Image returns the bytes and the extension of the image with a [Key].
func (s *Shard) Image(key string) (data []byte, ext string, err error) {
	image, ok := s.images[key]
	if !ok {
		return nil, "", ErrNoImage
	}
	data = make([]byte, image.data.Size())
	if n, err := image.data.ReadAt(data, 0); n < len(data) {
		return nil, "", fmt.Errorf("read %s.%s: %w", key, image.ext, err)
	}
	return data, image.ext, nil
}

package spool

import (
	"bytes"
	"context"
	"encoding"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"slices"

	"example.com/crawl/fetch/inuse"
)

// record is the stored state of a File. On disk it follows its own checksum.
type record struct {
	Source    Source
	PieceSize int64
	Pieces    []piece
	Best      int64
	Hashed    int64
	HashState []byte
}

// Save records the progress so far, for a process that starts after this one is killed.
func (f *File) Save() error {
	if f.spare {
		return nil
	}
	r, err := f.snapshot()
	if err != nil {
		return err
	}
	out := bytes.NewBuffer(make([]byte, crc32.Size))
	if err := gob.NewEncoder(out).Encode(r); err != nil {
		return err
	}
	binary.BigEndian.PutUint32(out.Bytes(), checksum(0, out.Bytes()[crc32.Size:]))
	path := f.dir.join(f.name, recordSuffix)
	if err := os.WriteFile(path+".new", out.Bytes(), 0o666); err != nil {
		return errors.Join(err, removeIfThere(path+".new"))
	}
	f.recorded = true
	return inuse.Rename(path+".new", path)
}

func (f *File) snapshot() (r record, err error) {
	f.hashMu.Lock()
	defer f.hashMu.Unlock()
	f.mu.Lock()
	defer f.mu.Unlock()
	r = record{Source: f.source, PieceSize: f.pieceSize, Best: f.best}
	if f.source.Validator != "" {
		r.Pieces, r.Best, r.Hashed = slices.Clone(f.pieces), max(f.best, f.have), f.hashed
		r.HashState, err = f.hash.(encoding.BinaryMarshaler).MarshalBinary()
	}
	return r, err
}

// readRecord returns an empty record in place of one that is missing or damaged.
func readRecord(path string) (r record, err error) {
	raw, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return r, err
	}
	sound := len(raw) > crc32.Size && binary.BigEndian.Uint32(raw) == checksum(0, raw[crc32.Size:]) &&
		gob.NewDecoder(bytes.NewReader(raw[crc32.Size:])).Decode(&r) == nil
	if !sound {
		return record{Source: Source{Total: -1}, PieceSize: maxPiece}, nil
	}
	return r, nil
}

// load takes up the record, keeping the pieces that still match their checksums.
func (f *File) load(ctx context.Context) error {
	r, err := readRecord(f.dir.join(f.name, recordSuffix))
	if err != nil {
		return err
	}
	f.reset(r.Source)
	f.pieceSize, f.best = r.PieceSize, r.Best
	f.data, err = os.OpenFile(f.Path(), os.O_RDWR, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	buf := make([]byte, 256<<10)
	for i, p := range r.Pieces {
		sum := crc32.NewIEEE()
		n, err := io.CopyBuffer(sum, io.NewSectionReader(f.data, int64(i)*f.pieceSize, p.Size), buf)
		err = errors.Join(err, ctx.Err())
		if err != nil {
			return err
		}
		// One piece is always left to fetch, so that the server confirms the version.
		if n == p.Size && sum.Sum32() == p.Checksum && f.have+n != r.Source.Total {
			*f.piece(i) = p
			f.have += n
		}
	}
	f.found = f.have
	if r.Hashed > 0 && r.Hashed <= f.Front() {
		f.hashed = r.Hashed
		return f.hash.(encoding.BinaryUnmarshaler).UnmarshalBinary(r.HashState)
	}
	return nil
}

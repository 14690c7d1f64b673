package spool

import (
	"crypto/sha256"
	"errors"
	"hash"
	"hash/crc32"
	"os"
	"sync"
)

const (
	minPiece = 1 << 20
	maxPiece = 64 << 20
)

// Source says what a File is a copy of.
type Source struct {
	// Validator names the version. Without one the File cannot be continued.
	Validator string
	// Total is the size, or -1 while unknown.
	Total int64
	// ContentType, Disposition and LastModified are the header values that a partial answer may leave out.
	ContentType, Disposition, LastModified string
	// NoSplit remembers that the server did not cope with several connections.
	NoSplit bool
}

// File is one download. Take, Write, Leave, Follow and Save may run side by side; Start, Keep, Finish and Remove run
// alone.
type File struct {
	dir      *Dir
	name     string
	spare    bool // not under its URL's name, so never found again
	recorded bool
	data     *os.File
	grew     chan struct{} // wakes Follow

	mu        sync.Mutex
	source    Source
	pieceSize int64
	pieces    []piece // grows as pieces are used, so a size that a server merely claims costs nothing
	whole     int     // the pieces before this one are complete
	have      int64
	best      int64 // the most that an earlier attempt left
	found     int64 // what this attempt continued from

	hashMu sync.Mutex // taken before mu
	hash   hash.Hash
	hashed int64
}

type piece struct {
	Size     int64
	Checksum uint32

	reserved, taken bool
}

// Start empties the file to receive source.
func (f *File) Start(source Source) error {
	if err := f.erase(); err != nil {
		return err
	}
	source.NoSplit = source.NoSplit || f.source.NoSplit
	f.reset(source)
	var err error
	f.data, err = os.OpenFile(f.Path(), os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o666)
	return err
}

func (f *File) reset(source Source) {
	f.source, f.pieces, f.whole, f.have, f.found = source, nil, 0, 0, 0
	f.hash, f.hashed, f.grew = sha256.New(), 0, make(chan struct{}, 1)
	f.pieceSize = maxPiece
	if source.Total >= 0 {
		f.pieceSize = min(max(source.Total/16/minPiece*minPiece, minPiece), maxPiece)
	}
}

// Path returns the name of the file that holds the data.
func (f *File) Path() string { return f.dir.join(f.name, dataSuffix) }

// Source returns what the file is a copy of.
func (f *File) Source() Source {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.source
}

// SetTotal gives the size, once it is known.
func (f *File) SetTotal(total int64) {
	f.mu.Lock()
	f.source.Total = total
	f.mu.Unlock()
	f.wake()
}

// NoSplit sets [Source.NoSplit], which then outlasts Start.
func (f *File) NoSplit() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.source.NoSplit = true
}

// Have returns the number of bytes written, wherever they lie.
func (f *File) Have() int64 {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.have
}

// Front returns the offset of the first missing byte.
func (f *File) Front() int64 {
	f.mu.Lock()
	defer f.mu.Unlock()
	for f.piece(f.whole).Size == f.pieceSize {
		f.whole++
	}
	return int64(f.whole)*f.pieceSize + f.pieces[f.whole].Size
}

func (f *File) piece(i int) *piece {
	for len(f.pieces) <= i {
		f.pieces = append(f.pieces, piece{})
	}
	return &f.pieces[i]
}

// gap returns the part of piece i that is missing.
func (f *File) gap(i int) (start, end int64) {
	start = int64(i) * f.pieceSize
	end = start + f.pieceSize
	if f.source.Total >= 0 {
		end = min(end, f.source.Total)
	}
	return start + f.piece(i).Size, end
}

// Reserve returns the first gap that nobody is filling or asking for, in a file of known size. A reservation keeps
// out only other reservations: a writer that gets there first may still Take the gap.
func (f *File) Reserve() (start, end int64, ok bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for i := f.whole; int64(i)*f.pieceSize < f.source.Total; i++ {
		start, end = f.gap(i)
		if p := f.piece(i); start < end && !p.reserved && !p.taken {
			p.reserved = true
			return start, end, true
		}
	}
	return 0, 0, false
}

// Unreserve undoes the Reserve that returned start.
func (f *File) Unreserve(start int64) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.piece(int(start / f.pieceSize)).reserved = false
}

// Take makes the caller the only writer from start to end, until it calls Leave(start). It fails unless a gap
// starts there and has no writer.
func (f *File) Take(start int64) (end int64, ok bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	i := int(start / f.pieceSize)
	at, end := f.gap(i)
	if at != start || at >= end || f.pieces[i].taken {
		return 0, false
	}
	f.pieces[i].taken = true
	return end, true
}

// Leave undoes Take(start).
func (f *File) Leave(start int64) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.pieces[start/f.pieceSize].taken = false
}

// Write adds the next bytes of a gap that the caller has taken.
func (f *File) Write(p []byte, offset int64) error {
	if err := f.dir.spend(int64(len(p))); err != nil {
		return err
	}
	i := offset / f.pieceSize
	f.mu.Lock()
	sum := f.pieces[i].Checksum
	f.mu.Unlock()
	sum = checksum(sum, p)
	if _, err := f.data.WriteAt(p, offset); err != nil {
		return err
	}
	f.mu.Lock()
	f.pieces[i].Checksum = sum
	f.pieces[i].Size += int64(len(p))
	f.have += int64(len(p))
	f.mu.Unlock()
	f.wake()
	return nil
}

func checksum(sum uint32, p []byte) uint32 { return crc32.Update(sum, crc32.IEEETable, p) }

// Finish closes a complete file and returns its hash. The file stays, and holds its name, until Remove.
//
// A large file is flushed here, where a kill still leaves it to be continued. Once it has been moved away, the same
// wait would put the whole download at stake.
func (f *File) Finish() (sum [sha256.Size]byte, err error) {
	f.hash.Sum(sum[:0])
	if f.have >= maxPiece {
		err = errors.Join(f.Save(), f.data.Sync())
	}
	return sum, errors.Join(err, f.close())
}

// ReadAt reads the data of a file that is still open.
func (f *File) ReadAt(p []byte, offset int64) (int, error) { return f.data.ReadAt(p, offset) }

// Keep ends the use of an incomplete file, and leaves what a later attempt can use. It reports whether this attempt
// got further than any before, or added to the version that it found.
func (f *File) Keep() (progressed bool, err error) {
	if f.spare {
		return false, f.Remove()
	}
	defer f.release()
	if f.source.Validator == "" {
		err = f.erase()
	} else {
		progressed = f.have > f.best || f.found > 0 && f.have > f.found
	}
	return progressed, errors.Join(err, f.Save(), f.close())
}

// Remove ends the use of the file, and deletes what is still there of it.
func (f *File) Remove() error {
	defer f.release()
	return f.erase()
}

func (f *File) erase() error {
	var err error
	if f.recorded {
		f.recorded, err = false, removeIfThere(f.dir.join(f.name, recordSuffix))
	}
	return errors.Join(err, f.close(), removeIfThere(f.Path()))
}

func (f *File) close() error {
	data := f.data
	f.data = nil
	if data != nil {
		return data.Close()
	}
	return nil
}

func (f *File) release() {
	f.dir.mu.Lock()
	defer f.dir.mu.Unlock()
	delete(f.dir.held, f.name)
	if f.recorded {
		f.dir.recorded[f.name] = true
	} else {
		delete(f.dir.recorded, f.name)
	}
}

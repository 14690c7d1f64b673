package images

// Result is what became of one image.
type Result struct {
	Width, Height int    // of the source, upright; zero for an SVG that gives no size in pixels
	Format        Format // of the source, by its bytes
	Outputs       []Output
	// Fingerprint is set if [Options.Fingerprint] is. It describes the whole source, or an animation's first frame.
	Fingerprint Fingerprint
}

// Output is one encoded file.
type Output struct {
	Size          Size   // the box that was asked for
	Data          []byte // belongs to the caller; shares no memory with the source
	Width, Height int
	Format        Format
	// Note is empty, or holds the Note constants that apply, joined by "; ".
	Note string
	// TargetMissed is set if Data is larger than [Options.TargetBytes].
	TargetMissed bool
}

// What [Output.Note] can say.
const (
	NoteAnimationKept = "animation kept"          // the source, less its metadata: it needed no change
	NoteFirstFrame    = "first frame"             // an animation became a still
	NoteFirstPage     = "first page"              // a TIFF had more pages
	NotePalette       = "colours reduced"         // to meet TargetBytes, or to come near the source's weight
	NoteOriginalKept  = "original kept"           // the source, less its metadata: encoding it again saved nothing
	NoteTargetMissed  = "target size not reached" // the output is larger than TargetBytes
)

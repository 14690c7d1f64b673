package process

import (
	"time"

	"example.com/crawl/crawler/internal/policy"
	"example.com/crawl/crawler/internal/work"
	"example.com/crawl/storage/files"
	"example.com/crawl/storage/frontier"
)

// largeBody is the size from which a download stays where it can be continued until
// it is committed, so that a kill just after its last byte does not repeat it.
const largeBody = 8 << 20

// saveOriginals stages the body as it was served, once for each name that it is to have.
func (p *Processor) saveOriginals(u *work.Unit, wants []policy.Want) error {
	served := policy.Served{MediaType: u.Result.ContentType, Final: u.Final}
	var modified time.Time
	if u.Response != nil {
		served.Filename, modified = u.Response.Filename, u.Response.Modified
	}
	for i, want := range wants {
		staged, linked, err := p.stageBody(u, modified, i == len(wants)-1)
		if err != nil {
			return err
		}
		p.stage(u, want, p.policy.OriginalName(want, u.Subject(p.policy), served), staged, frontier.Output{})
		if linked {
			u.Files[len(u.Files)-1].Unpin = u.Pin()
		}
	}
	return nil
}

// stageBody stages the body, dated as modified.
func (p *Processor) stageBody(u *work.Unit, modified time.Time, last bool) (staged files.Staged, linked bool, err error) {
	if u.Body.Path() == "" {
		var data []byte
		if data, err = u.Body.Bytes(); err == nil {
			staged, err = p.spool.Dated(data, modified)
		}
		return staged, false, err
	}
	if staged, linked, err = p.stageFile(u, last); err == nil {
		err = staged.SetTime(modified)
	}
	return staged, linked, err
}

// stageFile stages a body that is in a file. If last is set, a download is not copied, but linked or moved.
func (p *Processor) stageFile(u *work.Unit, last bool) (staged files.Staged, linked bool, err error) {
	path := u.Body.Path()
	switch {
	case !last || u.Response == nil:
		staged, err = p.spool.Copy(path)
		return staged, false, err
	case u.Body.Size >= largeBody:
		if staged, err = p.spool.Link(files.Staged{Path: path, Size: u.Body.Size}); err == nil {
			return staged, true, nil
		}
	}
	staged, err = p.spool.Adopt(path, u.Body.Size)
	return staged, false, err
}

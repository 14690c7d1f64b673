package steps

import (
	"context"
	"path"
	"slices"
	"strings"
	"time"

	"example.com/crawl/crawler/internal/part"
	"example.com/crawl/crawler/internal/policy"
	"example.com/crawl/storage/files"
	"example.com/crawl/storage/frontier"
)

// largeBody is the size from which a download stays where it can be continued until
// it is committed, so that a kill just after its last byte does not repeat it.
const largeBody = 8 << 20

// original saves a body as it was served. It may move the body's file, and so comes last.
type original struct {
	policy *policy.Policy
	spool  *files.Spool
}

// NewOriginal returns the step that writes files/.
func NewOriginal(_ context.Context, env *part.Env) (part.Step, error) {
	return &original{env.Policy, env.Output.Spool}, nil
}

func (*original) Name() string { return "original" }
func (*original) Version() int { return 1 }

// Plan asks for one file, or for one under the name of each row. The rows of a picture name what is made of it instead.
func (o *original) Plan(doc *part.Document) []part.PlannedOutput {
	picture := isPicture(o.policy, doc)
	isDownload := !picture && len(doc.Rows) > 0 && doc.Roles.Has(frontier.Asset) // that an item asked for
	if !o.policy.KeepsOriginal(picture) && !isDownload || !o.policy.Saves(doc.Subject, doc.Roles) {
		return nil
	}
	if doc.Subject.Route() != "" && !doc.Roles.Has(frontier.Seed) {
		return nil // every route is served the same bytes
	}
	if doc.Copy.Listing && !o.policy.Mirror {
		return nil // it only leads to the files
	}
	plan := []part.PlannedOutput{{ID: frontier.OriginalID, DespiteFailure: true}}
	if picture {
		return plan
	}
	main := o.mainRow(doc)
	for i := range doc.Rows {
		row := &doc.Rows[i]
		if i == main {
			plan[0].Row = row
			continue
		}
		plan = append(plan, part.PlannedOutput{ID: frontier.OriginalID + "/" + row.Key, Row: row, DespiteFailure: true})
	}
	return plan
}

// mainRow returns the index of the row that names the original: the first, unless the file is there
// already. It is -1 if that file was saved before any row asked for it.
func (o *original) mainRow(doc *part.Document) int {
	saved := doc.Previous.Path
	if saved == "" {
		return 0
	}
	served := policy.Served{MediaType: doc.ContentType, Final: doc.URL, Filename: path.Base(saved)}
	return slices.IndexFunc(doc.Rows, func(row frontier.Row) bool {
		name := o.policy.OriginalName(&row, doc.Subject, served)
		if strings.Contains(path.Dir(saved), "~") { // Its folder may have got a suffix.
			return files.IsVariant(path.Base(saved), path.Base(name))
		}
		return files.IsVariant(saved, name)
	})
}

func (o *original) Run(_ context.Context, doc *part.Document, plan []part.PlannedOutput) (part.Result, error) {
	served := policy.Served{MediaType: doc.ContentType, Final: doc.URL}
	var modified time.Time
	if doc.Response != nil {
		served.Filename, modified = doc.Response.Filename, doc.Response.Modified
	}
	var result part.Result
	for i, planned := range plan {
		file, err := o.stage(doc, modified, i == len(plan)-1)
		if err != nil {
			return result, err
		}
		file.Name = o.policy.OriginalName(planned.Row, doc.Subject, served)
		file.Owner, file.Alias = doc.Owner(planned.Row), policy.IndexAlias(doc.Subject)
		file.Output = frontier.Output{ID: planned.ID, Digest: doc.Copy.SHA256}
		file.NamedByUser = planned.Row != nil
		result.Files = append(result.Files, file)
	}
	return result, nil
}

// stage puts the body in the spool, dated as modified. If last is set, a download is linked or moved and not copied.
func (o *original) stage(doc *part.Document, modified time.Time, last bool) (file part.File, err error) {
	bodyFile := doc.Body.Path()
	switch {
	case bodyFile == "":
		data, err := doc.Body.Bytes()
		if err != nil {
			return file, err
		}
		file.File, err = o.spool.Dated(data, modified)
		return file, err
	case !last || doc.Response == nil:
		file.File, err = o.spool.Copy(bodyFile)
	default:
		file, err = o.takeOver(doc)
	}
	if err != nil {
		return file, err
	}
	return file, file.File.SetTime(modified)
}

func (o *original) takeOver(doc *part.Document) (file part.File, err error) {
	if doc.Body.Size >= largeBody {
		file.File, err = o.spool.Link(files.Staged{Path: doc.Body.Path(), Size: doc.Body.Size})
		if err == nil { // not every file system has links
			file.Release = doc.Hold()
			return file, nil
		}
	}
	file.File, err = o.spool.Adopt(doc.Body.Path(), doc.Body.Size)
	return file, err
}

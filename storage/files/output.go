package files

import (
	"context"
	"io"
	"os"
)

// Output is a job's output folder with all that it takes to put files there.
type Output struct {
	Store  Store
	Spool  *Spool
	Placer *Placer
}

// Write publishes a file that belongs to the job as a whole, and returns the name that it got.
func (o Output) Write(ctx context.Context, name string, write func(io.Writer) error) (string, error) {
	staged, err := o.Spool.Write(write)
	if err != nil {
		return "", err
	}
	return o.Publish(ctx, name, staged)
}

// Publish is Write for a file that is staged already.
func (o Output) Publish(ctx context.Context, name string, staged Staged) (string, error) {
	placement := Placement{File: staged, Name: name, Owner: name}
	err := o.Placer.Place(ctx, []*Placement{&placement})
	return placement.Name, err
}

// Read returns the content of a published file.
func (o Output) Read(ctx context.Context, name string) ([]byte, error) {
	path, release, err := o.Store.Local(ctx, name)
	if err != nil {
		return nil, err
	}
	defer release()
	return os.ReadFile(path)
}

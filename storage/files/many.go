package files

import "context"

// ReadAhead is Read for the first of names, and for as many more as a [Remote] store can
// be asked for at once. It leaves nil for each file that it could not read.
func (o Output) ReadAhead(ctx context.Context, names []string) [][]byte {
	n := 1
	if remote, ok := o.Store.(Remote); ok {
		n = remote.Parallelism()
	}
	contents := make([][]byte, min(n, len(names)))
	_ = ForEach(o.Store, len(contents), func(i int) error {
		if content, err := o.Read(ctx, names[i]); err == nil {
			contents[i] = content
		}
		return nil
	})
	return contents
}

// RemoveUnplaced deletes files that were published without the Placer.
func (o Output) RemoveUnplaced(ctx context.Context, names []string) error {
	return ForEach(o.Store, len(names), func(i int) error { return o.Store.Remove(ctx, names[i]) })
}

package files

import "context"

// Release deletes files that Place published, and frees their names for any owner.
func (p *Placer) Release(ctx context.Context, names []string) error {
	if len(names) == 0 {
		return nil
	}
	if err := p.Remove(ctx, names); err != nil {
		return err
	}
	folded := make([]string, len(names))
	for i, name := range names {
		folded[i] = fold(name)
	}
	return p.names.ReleaseNames(ctx, folded)
}

package state

import (
	"cmp"
	"context"
	"io/fs"

	"example.com/crawl/crawler/internal/cause"
	"example.com/crawl/storage/files"
	"example.com/crawl/storage/s3"
)

// OpenStore returns the folder or the bucket at output. What is read from a bucket passes through scratch.
func OpenStore(ctx context.Context, output, scratch string) (files.Store, error) {
	if !InBucket(output) {
		folder, err := files.NewFolder(output)
		if err != nil {
			return nil, CannotWrite(output, err)
		}
		return folder, nil
	}
	bucket, err := s3.New(output, scratch)
	if err != nil {
		return nil, &cause.UsageError{Err: err}
	}
	return bucket, bucket.Check(ctx)
}

// splitStore is a bucket whose job runs on one machine. What the job keeps for itself,
// such as samples that wait for their shard, stays with its state.
type splitStore struct {
	*s3.Store
	local *files.Folder
}

func (s *splitStore) of(name string) files.Store {
	if IsInternal(name) {
		return s.local
	}
	return s.Store
}

func (s *splitStore) Stat(ctx context.Context, name string) (fs.FileInfo, error) {
	return s.of(name).Stat(ctx, name)
}

func (s *splitStore) Local(ctx context.Context, name string) (string, func(), error) {
	return s.of(name).Local(ctx, name)
}

func (s *splitStore) Remove(ctx context.Context, name string) error {
	return s.of(name).Remove(ctx, name)
}

func (s *splitStore) Publish(ctx context.Context, moves []files.Move) error {
	var own, public []files.Move
	for _, move := range moves {
		if IsInternal(move.Name) {
			own = append(own, move)
		} else {
			public = append(public, move)
		}
	}
	return cmp.Or(s.local.Publish(ctx, own), s.Store.Publish(ctx, public))
}

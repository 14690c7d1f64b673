// Package s3 keeps a job's outputs in a bucket of Amazon S3, or of any store that
// speaks its protocol.
//
// It is not for import by other modules.
package s3

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"mime"
	"net/http"
	"net/url"
	"os"
	"path"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/feature/ec2/imds"
	"github.com/aws/smithy-go"
	"github.com/minio/minio-go/v7"
	"golang.org/x/sync/errgroup"

	"example.com/crawl/storage/files"
)

// Scheme begins the address of a bucket.
const Scheme = "s3://"

// parallelism is the most requests that one call makes at once.
const parallelism = 32

// Store is a [files.Store] under a prefix of a bucket. It waits for up to ten minutes while the server is overloaded
// or out of reach.
type Store struct {
	// OnRetry, if set, is told why an operation is about to be tried again. Calls may overlap.
	OnRetry func(error)

	settings
	config         aws.Config
	client         *minio.Client
	bucket, prefix string
	scratch        string
}

// Split returns the bucket and the prefix, without slashes around it, of s3://bucket/prefix.
func Split(address string) (bucket, prefix string) {
	bucket, prefix, _ = strings.Cut(strings.TrimPrefix(address, Scheme), "/")
	return bucket, strings.Trim(path.Clean("/"+prefix), "/")
}

// New returns the store at s3://bucket/prefix, with the endpoint, region and credentials that the environment and the
// AWS config files give. It makes no request. Files that are read back pass through the local folder scratch or, if
// that is empty, the system's temporary one.
func New(address, scratch string) (*Store, error) {
	return newStore(address, scratch, defaultSettings())
}

func newStore(address, scratch string, settings settings) (s *Store, err error) {
	s = &Store{settings: settings, scratch: scratch}
	s.bucket, s.prefix = Split(address)
	s.config, err = s.loadConfig()
	if err != nil {
		return nil, err
	}
	return s, s.connect(s.config.Region)
}

// Check reports whether there are credentials, and whether they let the prefix be listed. Without that right, S3 does
// not say that a name is free. If the bucket is in another region than the configured one, the store turns to that
// region, so Check must return before any other method is called.
func (s *Store) Check(ctx context.Context) error {
	if _, err := s.config.Credentials.Retrieve(ctx); err != nil {
		return s.describeCredentials(err)
	}
	err := s.list(ctx)
	if answer, ok := errors.AsType[minio.ErrorResponse](err); ok && answer.Region != "" {
		if err := s.connect(answer.Region); err != nil {
			return err
		}
		err = s.list(ctx)
	}
	return s.describe("reach", "", err)
}

func (s *Store) describeCredentials(err error) error {
	// An instance's role is the last source, so it is asked only when no other is configured.
	failure, ok := errors.AsType[*smithy.OperationError](err)
	if ok && failure.Service() == imds.ServiceID && instanceRoleState() == imds.ClientDisabled {
		return errors.New("no credentials for S3: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE; " +
			"for an EC2 instance's role, set AWS_EC2_METADATA_DISABLED=false")
	}
	return fmt.Errorf("cannot get credentials for S3: %w", err)
}

// list asks for the first object under the prefix. The final slash is needed by policies such as "team/*".
func (s *Store) list(ctx context.Context) error {
	options := minio.ListObjectsOptions{Prefix: strings.TrimPrefix(s.prefix+"/", "/"), MaxKeys: 1}
	for object := range s.client.ListObjectsIter(ctx, s.bucket, options) {
		return object.Err
	}
	return ctx.Err()
}

func (s *Store) key(name string) string { return path.Join(s.prefix, name) }

// describe names the object and the cause of err, which may be nil.
func (s *Store) describe(verb, name string, err error) error {
	if err == nil {
		return nil
	}
	if answer, ok := errors.AsType[minio.ErrorResponse](err); ok {
		if answer.StatusCode == http.StatusNotFound && answer.Code != minio.NoSuchBucket {
			err = fs.ErrNotExist
		} else {
			err = fmt.Errorf("%s: %w", answer.Code, err)
		}
	} else if request, ok := errors.AsType[*url.Error](err); ok {
		err = request.Err
	}
	address := Scheme + path.Join(s.bucket, s.key(name))
	return fmt.Errorf("cannot %s %s at %s: %w", verb, address, s.client.EndpointURL().Host, err)
}

// Parallelism tells a [files.Placer] how many names to look at at once.
func (s *Store) Parallelism() int { return parallelism }

// Stat implements [files.Store]. A bucket has no folders.
func (s *Store) Stat(ctx context.Context, name string) (fs.FileInfo, error) {
	var object minio.ObjectInfo
	err := s.retry(ctx, "look for", name, func() (err error) {
		object, err = s.client.StatObject(ctx, s.bucket, s.key(name), minio.StatObjectOptions{})
		return err
	})
	if err != nil {
		return nil, err
	}
	return objectInfo{path.Base(name), object.Size, object.LastModified}, nil
}

// Local implements [files.Store] by downloading the object.
func (s *Store) Local(ctx context.Context, name string) (string, func(), error) {
	var copied files.Staged
	err := s.retry(ctx, "read", name, func() (err error) {
		copied, err = s.download(ctx, name)
		return err
	})
	if err != nil {
		return "", nil, err
	}
	return copied.Path, copied.Discard, nil
}

func (s *Store) download(ctx context.Context, name string) (files.Staged, error) {
	body, _, _, err := minio.Core{Client: s.client}.GetObject(ctx, s.bucket, s.key(name), minio.GetObjectOptions{})
	if err != nil {
		return files.Staged{}, err
	}
	defer body.Close()
	file, err := os.CreateTemp(s.scratch, "s3-")
	if err != nil {
		return files.Staged{}, err
	}
	copied := files.Staged{Path: file.Name()}
	_, err = io.Copy(file, body)
	err = errors.Join(err, file.Close())
	if err != nil {
		copied.Discard()
	}
	return copied, err
}

// Publish implements [files.Store].
func (s *Store) Publish(ctx context.Context, moves []files.Move) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelism)
	for _, move := range moves {
		group.Go(func() error {
			return s.retry(ctx, "write", move.Name, func() error { return s.upload(ctx, move) })
		})
	}
	return group.Wait()
}

func (s *Store) upload(ctx context.Context, move files.Move) error {
	// A bucket with Object Lock demands a checksum. Content-MD5 is the one that every store knows.
	options := minio.PutObjectOptions{ContentType: contentType(move.Name), SendContentMd5: true}
	_, err := s.client.FPutObject(ctx, s.bucket, s.key(move.Name), move.File.Path, options)
	if err == nil {
		move.File.Discard()
	}
	return err
}

func contentType(name string) string {
	kind, _, _ := strings.Cut(mime.TypeByExtension(path.Ext(name)), ";") // a page's charset is not known here
	return kind
}

// Remove implements [files.Store].
func (s *Store) Remove(ctx context.Context, name string) error {
	err := s.retry(ctx, "delete", name, func() error {
		return s.client.RemoveObject(ctx, s.bucket, s.key(name), minio.RemoveObjectOptions{})
	})
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

type objectInfo struct {
	name     string
	size     int64
	modified time.Time
}

func (o objectInfo) Name() string       { return o.name }
func (o objectInfo) Size() int64        { return o.size }
func (o objectInfo) ModTime() time.Time { return o.modified }
func (objectInfo) Mode() fs.FileMode    { return 0o666 }
func (objectInfo) IsDir() bool          { return false }
func (objectInfo) Sys() any             { return nil }

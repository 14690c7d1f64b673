package fetch

import (
	"errors"
	"io/fs"
	"os"
)

// BodyFromTempFile is [BodyFromFile] for a file that belongs to the body: Close removes it, if it is still there.
func BodyFromTempFile(path string) (*Body, error) {
	body, err := BodyFromFile(path)
	if err != nil {
		return nil, err
	}
	body.release = func() error {
		if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	}
	return body, nil
}

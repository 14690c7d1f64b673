// Package previous keeps what a job replaces or removes, one version deep, under previous/.
//
// A file that is about to be replaced is first backed up in the job's own folder. Only once
// its successor is committed does the backup move on, so that after a kill between the two
// the file can be put back.
package previous

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io/fs"

	"example.com/crawl/crawler/internal/state"
	"example.com/crawl/storage/files"
)

// Keeper looks after the earlier versions of one job's files.
type Keeper struct {
	Output files.Output
	// Keep is the profile's keep_previous. Without it, earlier versions are deleted.
	Keep bool
}

// Name returns where the earlier version of an output is kept.
func Name(output string) string { return state.PreviousFolder + "/" + output }

// BackupName returns where an output is backed up until its successor is committed.
func BackupName(output string) string {
	sum := sha256.Sum256([]byte(output))
	return state.Folder + "/replaced/" + hex.EncodeToString(sum[:16])
}

// BackUp backs up outputs. One that has a backup keeps it, since that is the committed version.
func (k Keeper) BackUp(ctx context.Context, outputs []string) error {
	var moves []files.Move
	for _, output := range outputs {
		if _, err := k.Output.Store.Stat(ctx, BackupName(output)); err == nil {
			continue
		}
		staged, found, err := k.restage(ctx, output)
		if err != nil {
			return err
		}
		if found {
			moves = append(moves, files.Move{File: staged, Name: BackupName(output)})
		}
	}
	return k.Output.Store.Publish(ctx, moves)
}

// Restore puts back those of the outputs that have a backup.
func (k Keeper) Restore(ctx context.Context, outputs []string) error {
	var moves []files.Move
	var backups []string
	for _, output := range outputs {
		staged, found, err := k.restage(ctx, BackupName(output))
		if err != nil {
			return err
		}
		if found {
			moves, backups = append(moves, files.Move{File: staged, Name: output}), append(backups, BackupName(output))
		}
	}
	if err := k.Output.Store.Publish(ctx, moves); err != nil {
		return err
	}
	return k.Output.RemoveUnplaced(ctx, backups)
}

// Confirm moves to previous/ the backups of outputs whose successors are committed.
func (k Keeper) Confirm(ctx context.Context, outputs []string) error {
	if err := k.keep(ctx, outputs, BackupName); err != nil {
		return err
	}
	backups := make([]string, len(outputs))
	for i, output := range outputs {
		backups[i] = BackupName(output)
	}
	return k.Output.RemoveUnplaced(ctx, backups)
}

// Retire moves outputs to previous/. One that is not there is no error.
func (k Keeper) Retire(ctx context.Context, outputs []string) error {
	if err := k.Confirm(ctx, outputs); err != nil {
		return err
	}
	if err := k.keep(ctx, outputs, func(output string) string { return output }); err != nil {
		return err
	}
	return k.Output.Placer.Remove(ctx, outputs)
}

// Replace is [files.Output.Publish] that keeps the file which it replaces, if that differs.
func (k Keeper) Replace(ctx context.Context, name string, staged files.Staged) (string, error) {
	placement := files.Placement{File: staged, Name: name, Owner: name}
	if err := k.Output.Placer.PlaceOver(ctx, []*files.Placement{&placement}, k.BackUp); err != nil {
		return "", err
	}
	return placement.Name, k.Confirm(ctx, []string{placement.Name})
}

// keep gives each output, as its earlier version, the file that source names for it.
func (k Keeper) keep(ctx context.Context, outputs []string, source func(output string) string) error {
	if !k.Keep {
		return nil
	}
	var placements []*files.Placement
	for _, output := range outputs {
		staged, found, err := k.restage(ctx, source(output))
		if err != nil {
			return err
		}
		if found {
			placements = append(placements, &files.Placement{File: staged, Name: Name(output), Owner: Name(output)})
		}
	}
	return k.Output.Placer.Place(ctx, placements)
}

// restage stages a stored file under a second name, or as a copy where the file system has no links.
func (k Keeper) restage(ctx context.Context, name string) (staged files.Staged, found bool, err error) {
	info, err := k.Output.Store.Stat(ctx, name)
	if errors.Is(err, fs.ErrNotExist) || err == nil && !info.Mode().IsRegular() {
		return staged, false, nil
	}
	if err != nil {
		return staged, false, err
	}
	path, release, err := k.Output.Store.Local(ctx, name)
	if err != nil {
		return staged, false, err
	}
	defer release()
	staged, err = k.Output.Spool.Link(files.Staged{Path: path, Size: info.Size()})
	if err != nil {
		staged, err = k.Output.Spool.Copy(path)
	}
	return staged, err == nil, err
}

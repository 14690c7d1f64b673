package frontier

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestSQLiteStateThatMovesToANetworkFolderLeavesWAL(t *testing.T) {
	path := filepath.Join(t.TempDir(), "state.db")
	for round, journal := range []string{localJournal, networkJournal, localJournal} {
		db, err := openSQLite(t.Context(), path, journal)
		if err != nil {
			t.Fatal(err)
		}
		f, err := Open(t.Context(), db)
		if err != nil {
			t.Fatal(err)
		}
		err = f.UpdateJob(t.Context(), func(job *Job) { job.Round++ })
		_, noSharedMemory := os.Stat(path + "-shm")
		if (noSharedMemory != nil) != (journal == networkJournal) || f.Job().Round != round+1 {
			t.Errorf("with %s: round %d, and shared memory gives %v", journal, f.Job().Round, noSharedMemory)
		}
		if err := errors.Join(err, f.Close()); err != nil {
			t.Fatal(err)
		}
	}
}

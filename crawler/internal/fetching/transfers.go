package fetching

import (
	"maps"
	"slices"
	"sync"

	"example.com/crawl/crawler/internal/status"
)

// Transfer is how far one large body has come.
type Transfer struct {
	status.Transfer
	// Resumable is set if what has come so far would be continued after an interruption.
	Resumable bool
}

// Transfers tracks the large bodies being received. The zero value is ready.
type Transfers struct {
	mu      sync.Mutex
	byEntry map[int64]Transfer
}

func (t *Transfers) update(id int64, transfer Transfer) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.byEntry == nil {
		t.byEntry = map[int64]Transfer{}
	}
	t.byEntry[id] = transfer
}

func (t *Transfers) end(id int64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.byEntry, id)
}

// List returns the transfers in the order of their URLs' arrival.
func (t *Transfers) List() []Transfer {
	t.mu.Lock()
	defer t.mu.Unlock()
	var list []Transfer
	for _, id := range slices.Sorted(maps.Keys(t.byEntry)) {
		list = append(list, t.byEntry[id])
	}
	return list
}

package task

import (
	"slices"
	"sync"
	"sync/atomic"

	"example.com/crawl/crawler/internal/part"
	"example.com/crawl/fetch"
)

// sharedBody closes a body when the last of its users has let go of it.
type sharedBody struct {
	body    *fetch.Body
	users   atomic.Int32
	onClose func()
}

// acquire adds a user. It fails if the body has been closed.
func (b *sharedBody) acquire() bool {
	for {
		users := b.users.Load()
		if users == 0 {
			return false
		}
		if b.users.CompareAndSwap(users, users+1) {
			return true
		}
	}
}

func (b *sharedBody) release() {
	if b == nil || b.users.Add(-1) > 0 {
		return
	}
	_ = b.body.Close() // a spool file that stays is removed with its folder
	if b.onClose != nil {
		b.onClose()
	}
}

func (b *sharedBody) hold() (release func()) {
	b.users.Add(1)
	return sync.OnceFunc(b.release)
}

// SetBody gives the task a body to keep until [Task.Release]. If onClose is not nil, it is
// called once the body is closed.
func (t *Task) SetBody(body *fetch.Body, onClose func()) {
	t.body = &sharedBody{body: body, onClose: onClose}
	t.body.users.Store(1)
	t.Body, t.Hold = body, t.body.hold
}

// Release lets go of the body and of all that refers to it.
func (t *Task) Release() {
	t.body.release()
	t.body, t.Content = nil, part.Content{}
}

// DropPage frees the parsed page, if there is one. No step may be running on the task, as one that timed out might.
func (t *Task) DropPage() {
	if t.Parsed != nil {
		t.Parsed.DropTree()
		t.Parsed = nil
	}
}

// Fork returns a copy that a stage may change, and keeps the body open until done is
// called. It fails if the task has been released, which means that the stage is too late.
func (t *Task) Fork() (fork *Task, done func(), ok bool) {
	if t.body != nil && !t.body.acquire() {
		return nil, nil, false
	}
	return t.Clone(), t.body.release, true
}

// Clone returns a copy that may be changed while a stage still reads t.
func (t *Task) Clone() *Task {
	clone := *t
	clone.Files, clone.Records, clone.Items = slices.Clip(t.Files), slices.Clip(t.Records), slices.Clip(t.Items)
	clone.Result.Marks, clone.Result.Notices = slices.Clip(t.Result.Marks), slices.Clip(t.Result.Notices)
	return &clone
}

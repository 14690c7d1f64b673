package files

import (
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"example.com/crawl/storage/frontier"
)

type fixture struct {
	*testing.T
	Output
	folder *Folder
	ledger *frontier.Frontier
}

func newFixture(t *testing.T) *fixture {
	f, dir := &fixture{T: t}, t.TempDir()
	db, err := frontier.OpenSQLite(t.Context(), filepath.Join(dir, "state.db"))
	f.must(err)
	f.ledger, err = frontier.Open(t.Context(), db)
	f.must(err)
	t.Cleanup(func() { f.ledger.Close() })
	f.folder, err = NewFolder(filepath.Join(dir, "out"))
	f.must(err)
	f.Spool, err = NewSpool(filepath.Join(dir, "staged"))
	f.must(err)
	f.restart(f.folder)
	return f
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) restart(store Store) { f.Store, f.Placer = store, NewPlacer(store, f.ledger) }

func (f *fixture) wish(name, owner, content string) *Placement {
	staged, err := f.Spool.Bytes([]byte(content))
	f.must(err)
	return &Placement{File: staged, Name: name, Owner: owner}
}

func (f *fixture) place(wish *Placement) string {
	f.Helper()
	f.must(f.Placer.Place(f.Context(), []*Placement{wish}))
	return wish.Name
}

func (f *fixture) holds(name, content string) {
	f.Helper()
	if got, err := f.Read(f.Context(), name); err != nil || string(got) != content {
		f.Errorf("%s holds %q, %v; want %q", name, got, err, content)
	}
}

type remoteFolder struct{ *Folder }

func (remoteFolder) Parallelism() int { return 4 }

func TestEveryOwnerGetsANameOfItsOwnAndKeepsIt(t *testing.T) {
	parts := []string{"a", "A", "a.txt", "é", "e\u0301", "foreign", "v1.0"}
	for seed := range uint64(10) {
		f, random := newFixture(t), rand.New(rand.NewPCG(seed, 0))
		f.must(os.WriteFile(f.folder.Path("foreign"), []byte("mine"), 0o666))
		asked, given := make([]string, 40), make([]string, 40)
		for i := range asked {
			for range 1 + random.IntN(3) {
				asked[i] += "/" + parts[random.IntN(len(parts))]
			}
		}
		for round, store := range []Store{f.folder, remoteFolder{f.folder}} {
			f.restart(store)
			wishes, batch := make([]*Placement, len(asked)), []*Placement(nil)
			for n, i := range random.Perm(len(asked)) {
				wishes[i] = f.wish(asked[i][1:], strconv.Itoa(i), strconv.Itoa(100*round+i))
				batch = append(batch, wishes[i])
				if random.IntN(5) == 0 || n == len(asked)-1 {
					f.must(f.Placer.Place(t.Context(), batch))
					batch = nil
				}
			}
			folded := map[string]bool{}
			for i, wish := range wishes {
				f.holds(wish.Name, strconv.Itoa(100*round+i))
				if folded[fold(wish.Name)] || round > 0 && wish.Name != given[i] {
					t.Fatalf("seed %d: %s was given %q, and now %q", seed, asked[i], given[i], wish.Name)
				}
				folded[fold(wish.Name)], given[i] = true, wish.Name
			}
		}
		f.holds("foreign", "mine")
	}
}

func TestALinkInTheOutputIsNotWrittenThrough(t *testing.T) {
	f, outside := newFixture(t), filepath.Join(t.TempDir(), "outside")
	if err := os.Symlink(outside, f.folder.Path("a")); err != nil {
		t.Skip(err)
	}
	name := f.place(f.wish("a", "url", "new"))
	if _, err := os.Stat(outside); name == "a" || err == nil {
		t.Errorf("the file went to %s", name)
	}
}

func TestTwinsShareOnlyAnIdenticalFile(t *testing.T) {
	for content, shared := range map[string]bool{"page": true, "else": false} {
		f := newFixture(t)
		f.place(f.wish("index.html", "/", "page"))
		twin := f.wish("index.html", "/index.html", content)
		twin.Alias = "/"
		if name := f.place(twin); (name == "index.html") != shared {
			t.Errorf("the twin that holds %q is named %s", content, name)
		}
		f.holds("index.html", "page")
		f.holds(twin.Name, content)
	}
}

// dying is a store whose process is killed just after it has published.
type dying struct{ *Folder }

func (d dying) Publish(ctx context.Context, moves []Move) error {
	return errors.Join(d.Folder.Publish(ctx, moves), io.ErrClosedPipe)
}

func TestAFilePublishedJustBeforeAKillIsStillTheJobs(t *testing.T) {
	f := newFixture(t)
	f.restart(dying{f.folder})
	if err := f.Placer.Place(t.Context(), []*Placement{f.wish("d/a", "url", "old")}); err == nil {
		t.Fatal("the store's error was lost")
	}
	f.restart(f.folder)
	f.place(f.wish("d/a", "url", "new"))
	f.holds("d/a", "new")
}

func TestANameThatWasVacatedMayBeTakenByTheUser(t *testing.T) {
	f := newFixture(t)
	f.place(f.wish("d/e/a", "url", "old"))
	f.must(f.Placer.Remove(t.Context(), []string{"d/e/a"}))
	f.must(os.Mkdir(f.folder.Path("d"), 0o777)) // which fails unless the empty folders went too
	f.must(os.Mkdir(f.folder.Path("d/e"), 0o777))
	f.must(os.WriteFile(f.folder.Path("d/e/a"), []byte("mine"), 0o666))
	f.holds(f.place(f.wish("d/e/a", "url", "new")), "new")
	f.holds("d/e/a", "mine")
}

func TestAWriteThatFailsLeavesTheOldFileAndNothingStaged(t *testing.T) {
	f := newFixture(t)
	for _, fault := range []error{nil, io.ErrShortWrite} {
		_, err := f.Write(t.Context(), "report", func(w io.Writer) error {
			_, err := io.WriteString(w, strings.Repeat("x", map[error]int{nil: 1, io.ErrShortWrite: 1 << 20}[fault]))
			return errors.Join(err, fault)
		})
		if !errors.Is(err, fault) {
			t.Errorf("the error is %v, want %v", err, fault)
		}
	}
	f.holds("report", "x")
	if left, err := os.ReadDir(f.Spool.dir); err != nil || len(left) > 0 {
		t.Errorf("the spool holds %v, %v", left, err)
	}
}

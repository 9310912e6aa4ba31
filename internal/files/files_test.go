package files

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gatehouse/gatehouse/internal/caller"
	"github.com/gatehouse/gatehouse/internal/config"
	"github.com/gatehouse/gatehouse/internal/e2e/sample"
	"github.com/gatehouse/gatehouse/internal/fault"
	"github.com/gatehouse/gatehouse/internal/files/examine"
	"github.com/gatehouse/gatehouse/internal/gate"
	"github.com/gatehouse/gatehouse/internal/journal"
	"github.com/gatehouse/gatehouse/internal/runs"
)

var (
	me  = caller.Caller{Principal: "ci", Project: "/shop"}
	bot = config.Bot{ID: "analysis", Name: "Analysis", Project: "sales", Attachments: true}
)

// TestMain lets this binary stand in for gatehouse.
func TestMain(m *testing.M) {
	if len(os.Args) != 3 || os.Args[1] != examine.Command {
		os.Exit(m.Run())
	}
	if examine.Serve(os.Args[2]) != nil {
		os.Exit(1)
	}
}

// world is the files on a real store, with a clock that can be put forward.
type world struct {
	*testing.T
	*Files
	desk  *Desk
	ahead atomic.Int64
}

func newWorld(t *testing.T) *world {
	t.Parallel()
	w, dir := &world{T: t}, t.TempDir()
	j, err := journal.Open(t.Context(), filepath.Join(dir, "store"), journal.Options{Now: func() time.Time { return time.Now().Add(time.Duration(w.ahead.Load())) }})
	w.must(err)
	t.Cleanup(func() { j.Close() })
	w.Files, w.desk = New(Options{
		Journal: j, Dir: filepath.Join(dir, "files"), Work: filepath.Join(dir, "work"), Site: func() (string, bool) { return "http://site", true }, ExpireAfter: func() time.Duration { return time.Hour },
		Likeness: func(parts ...string) gate.Digest { return gate.Digest(sample.Digest(fmt.Append(nil, parts))) },
	})
	w.must(w.Recover(t.Context()))
	return w
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) refused(err error, want string) {
	w.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		w.Errorf("got %v, want %q", err, want)
	}
}

// pass puts the clock forward and does what is then due.
func (w *world) pass(d time.Duration) {
	w.ahead.Add(int64(d))
	_, err := w.sweep(w.Context())
	w.must(err)
}

func (w *world) onDisk(want int) {
	w.Helper()
	if entries, err := os.ReadDir(w.Dir); err != nil || len(entries) != want {
		w.Errorf("the folder holds %v (%v), want %d files", entries, err, want)
	}
}

func (w *world) upload(name, mediaType string, content []byte) (File, error) {
	file, err := w.Begin(w.Context(), me, bot, name+mediaType, Description{Name: name, MediaType: mediaType, Size: int64(len(content))})
	w.must(err)
	if _, err := w.Receive(w.Context(), file, bytes.NewReader(content)); err != nil {
		return file, err
	}
	return w.Finalize(w.Context(), me, file.ID)
}

func (w *world) attach(c caller.Caller, id string) error {
	return w.Journal.Write(func(tx *journal.Tx) error { return Attach(w.Context(), tx, c, bot, []string{id}) })
}

// request opens a hand-off with one file in it.
func (w *world) request(id string) (HandOff, Selection) {
	h, _, err := w.Request(w.Context(), me, bot, id, Task{Message: "Read it"}, func(*journal.Tx) error { return nil })
	w.must(err)
	s, err := w.Selection(path.Base(w.Link(h).URL), "")
	w.must(err)
	w.must(s.Add(w.Context(), "a.txt", 1, strings.NewReader("a")))
	h, err = s.Read(w.Context())
	w.must(err)
	return h, s
}

func TestAnotherPrincipalOrProjectFindsNothing(t *testing.T) {
	w := newWorld(t)
	file, err := w.upload("a.txt", "", []byte("a"))
	w.must(err)
	h, _ := w.request("r")
	for _, c := range []caller.Caller{{Principal: "other", Project: me.Project}, {Principal: me.Principal, Project: me.Project, BotProject: "support"}} {
		_, getting := w.Get(t.Context(), c, file.ID)
		_, finalizing := w.Finalize(t.Context(), c, file.ID)
		for _, err := range []error{getting, finalizing, w.attach(c, file.ID)} {
			if !errors.Is(err, fault.Unknown) || err.Error() != unknownFile(file.ID).Error() {
				t.Errorf("%+v is told: %v", c, err)
			}
		}
		for _, id := range []string{"r", h.ID} {
			_, err := w.HandOff(t.Context(), c, id)
			w.refused(err, errNoHandOff.Error())
		}
	}
	w.must(w.attach(me, file.ID))
}

func TestTheRealTypeIsKeptOrTheFileRefused(t *testing.T) {
	w := newWorld(t)
	zip, html := []byte("PK\x03\x04\x00\x00"), []byte("<html><body>Hi")
	m4a, err := os.ReadFile("examine/testdata/a.m4a")
	w.must(err)
	phone := bytes.Replace(m4a, []byte("ftypM4A "), []byte("ftyp3gp4"), 1)
	tagged := []byte("ID3\x04\x00\x00\x00\x00\x00\x10" + strings.Repeat("\x00", 16) + strings.Repeat("\xff\xf1\x6c\x40\x01\x1f\xfc\x00", 24))
	photograph := []byte("\x00\x00\x00\x10ftypcrx \x00\x00\x00\x01")
	const word = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"
	for _, c := range []struct {
		name, claim string
		content     []byte
		want        string
	}{
		{"a", "Application/PDF; x=y", sample.PDF("a"), "application/pdf"},
		{"a", "application/octet-stream", sample.PNG(), "image/png"},
		{"a.jpg", "", sample.PNG(), "image/png"},
		{"a.md", "text/markdown", html, "text/markdown"},
		{"a.yml", "application/x-yaml", []byte("a: 1"), "application/x-yaml"},
		{"a.docx", word, zip, word},
		{"a.sketch", "application/x-sketch", zip, "application/zip"},
		{"a.md", "", []byte("It starts with `%PDF-1.7`."), "text/plain"},
		{"a.csv", "text/csv", []byte("MZ,Mozambique\n"), "text/csv"},
		{"a.log", "", []byte("\x01" + strings.Repeat("é", 5000)), "text/plain"},
		{"a.txt", "text/plain", []byte("from DOS\r\n\x1a"), "text/plain"},
		{"a.srt", "application/x-captions", []byte("Hello"), "text/plain"},
		{"a.pdf", "", append([]byte("HTTP/1.1 200 OK\r\n\r\n"), sample.PDF("a")...), "application/pdf"},
		{"a", "image/jpg", []byte("\xff\xd8\xff\xe0"), "image/jpeg"},
		{"a.m4a", "", phone, "audio/mp4"},
		{"a.m4a", "audio/x-m4a", phone, "audio/mp4"},
		{"a.aac", "audio/aac", tagged, "audio/aac"},
		{"a.CR3", "", photograph, "video/mp4"},
		{"b.m4a", "", photograph, "the length of b.m4a cannot be read"},
		{"b.pdf", "application/pdf", html, "its content is text/html"},
		{"b.PDF", "", html, "is named as a .pdf file"},
		{"b.mp3", "", []byte{0, 1, 2}, "is named as a .mp3 file"},
		{"b", "text/plain", sample.PNG(), "its content is image/png"},
		{"b", "image/jpeg", sample.PNG(), "its content is image/png"},
		{"b", "audio/x-new", []byte{0, 1, 2}, "was said to be audio/x-new"},
		{"b", "application/x-sketch", sample.PDF("a"), "its content is application/pdf"},
		{"b.amr", "", []byte("#!AMR\n\x00"), "the length of b.amr cannot be read"},
	} {
		file, err := w.upload(c.name, c.claim, c.content)
		if (err == nil && file.MediaType != c.want) || (err != nil && (c.name[0] == 'a' || !strings.Contains(err.Error(), c.want))) {
			t.Errorf("%s as %q: got %q (%v), want %q", c.name, c.claim, file.MediaType, err, c.want)
		}
	}
	w.onDisk(18)
}

func TestNamesAreHarmlessAndOtherwiseUnchanged(t *testing.T) {
	t.Parallel()
	for name, want := range map[string]string{
		"../../etc/passwd": "passwd", `C:\Users\a\b.txt`: "b.txt", "..": "file", "a/": "file", "a\r\nb\x1b\x00.txt": "a__b__.txt", "a\u202etxt.exe": "a_txt.exe",
		"<img src=x>.png": "<img src=x>.png", "می\u200cروم 報告.pdf": "می\u200cروم 報告.pdf", "a\xff": "a\ufffd", strings.Repeat("é", 200) + ".pdf": strings.Repeat("é", 125) + ".pdf",
	} {
		if got := cleanName(name); got != want {
			t.Errorf("%q became %q, want %q", name, got, want)
		}
	}
}

func TestUnusedFilesGoAfterADayAndUsedOnesAfterAMonth(t *testing.T) {
	w := newWorld(t)
	used, err := w.upload("used.txt", "", []byte("a"))
	w.must(errors.Join(err, w.attach(me, used.ID)))
	unused, err := w.upload("unused.txt", "", []byte("a"))
	w.must(err)
	h, s := w.request("submitted")
	w.must(s.Submit(t.Context(), h.FileIDs()))
	w.request("left open")

	w.pass(LinkLife)
	w.onDisk(3)
	if waits, err := runs.Waits(t.Context(), w.Journal); err != nil || len(waits) > 0 {
		t.Errorf("%v are still open (%v)", waits, err)
	}
	w.pass(KeepUnused)
	w.onDisk(1)
	w.refused(w.attach(me, unused.ID), "unknown fileId")
	if h, err := s.Read(t.Context()); h.Status != Expired {
		t.Errorf("a hand-off without its files is %s (%v)", h.Status, err)
	}

	w.must(w.attach(me, used.ID))
	w.pass(KeepUsed - time.Hour)
	w.onDisk(1)
	w.pass(time.Hour)
	w.onDisk(0)
	w.refused(w.attach(me, used.ID), "used.txt has been deleted")
	if sources, err := w.Sources(t.Context(), []string{used.ID}); err != nil || sources[0].SHA256 != used.SHA256 || w.SourceLink(sources[0]).URL != "" {
		t.Errorf("its run's sources are %v (%v)", sources, err)
	}
	w.must(Prune(t.Context(), w.Journal, "SELECT '"+used.ID+"'"))
	_, err = w.Get(t.Context(), me, used.ID)
	w.refused(err, "has been deleted")
	w.must(Prune(t.Context(), w.Journal, "SELECT ''"))
	_, err = w.Get(t.Context(), me, used.ID)
	w.refused(err, "unknown fileId")
}

func TestCopiesGoWithTheirOriginalAndABotsWorkStays(t *testing.T) {
	w := newWorld(t)
	file, err := w.upload("a.txt", "", []byte("a"))
	w.must(errors.Join(err, w.attach(me, file.ID)))
	work, copied := filepath.Join(w.Dir, "..", "work"), CopyPath(file.ID, file.Name)
	stays := map[string]bool{}
	place := func(name, content string, stay bool) {
		w.must(errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, []byte(content), 0o600)))
		stays[name] = stay
	}
	place(filepath.Join(work, "CNV-1", copied), "a", false)
	place(filepath.Join(work, "CNV-1", copied+".out"), "a", true)
	place(filepath.Join(work, "CNV-2", copied), "b", true)
	elsewhere := t.TempDir()
	place(filepath.Join(elsewhere, copied), "a", true)
	w.must(os.Symlink(elsewhere, filepath.Join(work, "CNV-3")))

	w.must(w.clearCopies(t.Context()))
	_, err = os.Stat(filepath.Join(work, "CNV-1", copied))
	w.must(err)
	w.pass(KeepUsed)
	for name, want := range stays {
		if _, err := os.Stat(name); (err == nil) != want {
			t.Errorf("%s should stay: %v (%v)", name, want, err)
		}
	}
}

func TestOnlyWhatWasSeenIsSubmittedAndNothingIsReadBefore(t *testing.T) {
	w := newWorld(t)
	h, s := w.request("r")
	_, err := w.Get(t.Context(), me, h.Files[0].ID)
	w.refused(err, "unknown fileId")
	w.refused(w.attach(me, h.Files[0].ID), "unknown fileId")

	body, feed := io.Pipe()
	added := make(chan error)
	go func() { added <- s.Add(t.Context(), "slow.txt", 2, body) }()
	_, _ = feed.Write([]byte("a"))
	w.refused(s.Submit(t.Context(), h.FileIDs()), "still being sent")
	_, _ = feed.Write([]byte("b"))
	w.must(errors.Join(feed.Close(), <-added))
	w.refused(s.Submit(t.Context(), h.FileIDs()), "changed elsewhere")

	w.must(w.desk.Decline(t.Context(), h.ID, ""))
	w.refused(s.Add(t.Context(), "late.txt", 1, strings.NewReader("a")), "was declined")
	w.onDisk(0)
}

func TestALinkCannotSubmitWhatWasChosenAtTheDesk(t *testing.T) {
	w := newWorld(t)
	h, link := w.request("r")
	desk := w.desk.Selection(h.ID)
	w.must(desk.Add(t.Context(), "by mistake.txt", 1, strings.NewReader("b")))
	h, err := link.Read(t.Context())
	w.must(err)
	w.refused(link.Submit(t.Context(), h.FileIDs()), "can only be sent from there")
	_, err = w.Get(t.Context(), me, h.Files[1].ID)
	w.refused(err, "unknown fileId")
	w.must(desk.Submit(t.Context(), h.FileIDs()))
	w.must(w.attach(me, h.Files[1].ID))
}

func TestARestartDeletesWhatWasHalfSent(t *testing.T) {
	w := newWorld(t)
	_, s := w.request("r")
	body, feed := io.Pipe()
	added := make(chan error)
	go func() { added <- s.Add(t.Context(), "slow.txt", 2, body) }()
	_, _ = feed.Write([]byte("a"))
	w.must(os.WriteFile(w.path("FIL-00000000"), nil, 0o600))
	w.onDisk(3)
	w.must(w.Recover(t.Context()))
	w.onDisk(1)
	_, _ = feed.Write([]byte("b"))
	w.must(feed.Close())
	w.refused(<-added, "was removed while it was being sent")
}

func TestOnePrincipalCannotFillTheDisk(t *testing.T) {
	w := newWorld(t)
	var err error
	for i := 0; i <= MaxUnused; i++ {
		w.must(err)
		_, err = w.Begin(t.Context(), me, bot, fmt.Sprint(i), Description{Name: "a", Size: 1})
	}
	w.refused(err, "limit of 200 unused uploads")
}

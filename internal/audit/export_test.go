package audit_test

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/csv"
	"encoding/hex"
	"encoding/json"
	"io"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gatehouse/gatehouse/internal/audit"
	"github.com/gatehouse/gatehouse/internal/journal"
)

var hostile = []string{"=cmd|' /C calc'!A0", " @SUM(1);+2", "\x1b[2J\u202e\u009b", "``` <img src=x>\n# [a](b) & \u2028"}

func export(t *testing.T, write func(io.Writer, audit.Entries) error) string {
	j, err := journal.Open(t.Context(), filepath.Join(t.TempDir(), "db"), journal.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer j.Close()
	var out bytes.Buffer
	err = j.Write(func(tx *journal.Tx) (err error) {
		for _, text := range hostile {
			_, err = tx.Append(journal.Record{Kind: "note", Actor: text, Thread: "THR-1", Summary: text, Data: map[string]string{"text": text}})
		}
		return err
	})
	if err == nil {
		err = write(&out, j.Scan(t.Context(), journal.Filter{}))
	}
	if err != nil || strings.ContainsAny(out.String(), "\x1b\u202e\u009b\u2028") {
		t.Fatalf("%v in %q", err, &out)
	}
	return out.String()
}

// This follows docs/audit.md, and uses nothing of the journal's own code.
func TestTheChainCanBeRecomputedFromJSONLines(t *testing.T) {
	text := func(b []byte, s string) []byte { return append(binary.BigEndian.AppendUint64(b, uint64(len(s))), s...) }
	var previous [32]byte
	lines := strings.Split(strings.TrimSpace(export(t, audit.WriteJSONLines)), "\n")
	for i, want := range hostile {
		var e struct {
			Seq, Version               uint64
			At                         time.Time
			Kind, Actor, Summary, Hash string
			Run                        string `json:"run_id"`
			Thread                     string `json:"thread_id"`
			Data                       json.RawMessage
		}
		if err := json.Unmarshal([]byte(lines[i]), &e); err != nil || e.Summary != want {
			t.Fatalf("%s: %v", lines[i], err)
		}
		body := sha256.Sum256(text(text(nil, e.Summary), string(e.Data)))
		header := append(binary.BigEndian.AppendUint64(nil, e.Version), previous[:]...)
		header = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(header, e.Seq), uint64(e.At.UnixMicro()))
		header = text(text(text(text(header, e.Kind), e.Actor), e.Run), e.Thread)
		if previous = sha256.Sum256(append(header, body[:]...)); hex.EncodeToString(previous[:]) != e.Hash {
			t.Fatalf("entry %d has another hash", e.Seq)
		}
	}
}

func TestNoCSVCellIsAFormula(t *testing.T) {
	rows, err := csv.NewReader(strings.NewReader(export(t, audit.WriteCSV))).ReadAll()
	if err != nil || len(rows) != len(hostile)+1 {
		t.Fatalf("%d rows, %v", len(rows), err)
	}
	if got := rows[1][6] + rows[2][3]; got != "'=cmd|' /C calc'!A0' @SUM(1);'+2" {
		t.Errorf("got %s", got)
	}
}

func TestMarkdownKeepsTextAsText(t *testing.T) {
	out := export(t, func(w io.Writer, entries audit.Entries) error { return audit.WriteMarkdown(w, "THR-1", entries) })
	if !strings.Contains(out, "```` ``` <img src=x>‹LF›# [a](b) & ‹U+2028› ````") || strings.Contains(out, "\n# [a]") {
		t.Error(out)
	}
}

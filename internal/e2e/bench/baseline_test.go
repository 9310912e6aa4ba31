package bench

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gatehouse/gatehouse/internal/e2e/rig"
)

func TestMain(m *testing.M) { rig.Main(m.Run) }

// samples are timings of one thing.
type samples []time.Duration

// add times f from rest. People and agents act seconds apart, so nothing here
// is measured in a hot loop, and neither are the baselines.
func (s *samples) add(f func()) {
	time.Sleep(5 * time.Millisecond)
	start := time.Now()
	f()
	*s = append(*s, time.Since(start))
}

func (s samples) percentile(p int) time.Duration {
	return slices.Sorted(slices.Values(s))[(len(s)-1)*p/100]
}

func (s samples) median() time.Duration { return s.percentile(50) }

func ms(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

// report prints one line, with the figure as a share of its target.
func report(b *testing.B, what string, got, target float64, unit, detail string) {
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(got/target, "of-target")
	fmt.Printf("%-44s %8.2f %-2s  target %6.2f  %s\n", what, got, unit, target, detail)
}

// fsync returns a function that appends 4 KiB to a file beside the store and syncs it.
func fsync(r *rig.Rig) func() {
	f, err := os.Create(filepath.Join(r.User, "fsync"))
	r.Must(err)
	r.Cleanup(func() { _ = f.Close() })
	page := make([]byte, 4096)
	return func() {
		_, err := f.Write(page)
		r.Must(err)
		r.Must(f.Sync())
	}
}

// echo returns a function that makes one HTTP round trip on loopback.
func echo(r *rig.Rig) func() {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) { _, _ = io.Copy(w, req.Body) }))
	r.Cleanup(server.Close)
	return func() {
		response, err := server.Client().Post(server.URL, "application/json", strings.NewReader(`{"status":"approved"}`))
		r.Must(err)
		_, err = io.Copy(io.Discard, response.Body)
		r.Must(err)
		r.Must(response.Body.Close())
	}
}

// empty returns a function that runs an empty Go program.
func empty(r *rig.Rig) func() {
	dir := r.TempDir()
	r.Must(os.WriteFile(filepath.Join(dir, "main.go"), []byte("package main\n\nfunc main() {}\n"), 0o600))
	program := filepath.Join(dir, "empty")
	r.Must(exec.Command("go", "build", "-o", program, filepath.Join(dir, "main.go")).Run())
	return func() {
		// It gets pipes, as a hook and a bridge do.
		cmd := exec.Command(program)
		cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = r.Env, strings.NewReader("{}"), new(strings.Builder), new(strings.Builder)
		r.Must(cmd.Run())
	}
}

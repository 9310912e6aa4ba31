package e2e

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/gatehouse/gatehouse/internal/e2e/rig"
	"github.com/gatehouse/gatehouse/internal/terminal"
)

var update = flag.Bool("update", false, "rewrite the generated docs and schema snapshots")

var wide = terminal.Options{Width: 200, Height: 24}

func TestMain(m *testing.M) {
	// These tests mostly wait for the key guard, so more can run than there are cores.
	_ = flag.Set("test.parallel", "6")
	rig.Main(m.Run)
}

// refund is the arguments of a request. more is further members, each after a comma.
func refund(dollars int, more string) string {
	return fmt.Sprintf(`{"task_id":"order-1042","tool_name":"issue_refund","subject":"Refund $%d","payload":{"amount":%[1]d,"order":1042}%s}`, dollars, more)
}

func revision(thread, id string, dollars int) string {
	return fmt.Sprintf(`{"task_id":"order-1042","thread_id":%q,"revision_id":%q,"workflow_name":"Support","task_label":"Order 1042",`+
		`"tool_name":"issue_refund","subject":"Refund $%d","request_payload":{"amount":%[3]d,"order":1042}}`, thread, id, dollars)
}

// ask opens a request and returns its thread.
func ask(a *rig.Agent, arguments string) string {
	return a.Call("request_decision", "%s", arguments).Get("thread_id").Str
}

func verdict(a *rig.Agent, thread string) gjson.Result {
	return a.Call("request_decision_and_poll", `{"thread_id":%q}`, thread)
}

func status(a *rig.Agent, thread string) string {
	return a.Call("get_decision", `{"thread_id":%q}`, thread).Get("status").Str
}

// has checks fields of a result, given as pairs of a path and its value.
func has(t *testing.T, result gjson.Result, pairs ...string) {
	t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		if got := result.Get(pairs[i]).String(); got != pairs[i+1] {
			t.Fatalf("%s is %q, want %q, in %.600s", pairs[i], got, pairs[i+1], result.Raw)
		}
	}
}

func contains(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("%q is missing from:\n%.2000s", want, text)
		}
	}
}

// golden compares text with a file, or with -update rewrites the file.
func golden(t *testing.T, path, text string) {
	t.Helper()
	if *update {
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if have, err := os.ReadFile(path); err != nil || strings.ReplaceAll(string(have), "\r\n", "\n") != text {
		t.Errorf("%s is out of date (%v): run `go test ./internal/e2e -run Generated -update`", path, err)
	}
}

package hosts

import (
	"encoding/json"
	"math/rand/v2"
	"os"
	"reflect"
	"strings"
	"testing"
)

func pick(r *rand.Rand, choices ...string) string {
	return choices[r.IntN(len(choices))]
}

// A settingsWriter makes up settings files in one of many layouts.
type settingsWriter struct {
	*rand.Rand
	newline, step, colon string
}

func randomSettings(r *rand.Rand) string {
	w := settingsWriter{r, pick(r, "", "\n", "\r\n"), pick(r, "", "  ", "    ", "\t"), pick(r, ":", ": ", " : ")}
	body := ""
	if r.IntN(20) > 0 {
		body = w.object(0, "theme", "mcpServers", "projects", "gatehouse")
	}
	return pick(r, "", "\uFEFF") + pick(r, "", w.newline) + body + pick(r, "", w.newline)
}

func (w settingsWriter) object(depth int, names ...string) string {
	var members []string
	for _, i := range w.Perm(len(names))[:w.IntN(len(names)+1)] {
		members = append(members, w.line(depth+1)+`"`+names[i]+`"`+w.colon+w.value(depth+1, names[i]))
	}
	if members == nil {
		return pick(w.Rand, "{}", "{ }", "{"+w.line(depth)+"}")
	}
	return "{" + strings.Join(members, pick(w.Rand, ",", " ,")) + w.line(depth) + "}"
}

func (w settingsWriter) value(depth int, name string) string {
	switch {
	case name == "mcpServers" && w.IntN(8) == 0:
		return "null"
	case name == "mcpServers":
		return w.object(depth, "other", "gatehouse.old", "")
	case depth < 3 && w.IntN(2) == 0:
		return w.object(depth, "mcpServers", "gatehouse", `caf\u00e9`)
	}
	return pick(w.Rand, `"s3cret"`, `"}\",{\\"`, `"cut \ud83d"`, `"<é>"`, "1.0e2", "12345678901234567890", "true", "[ 1, {} ]")
}

func (w settingsWriter) line(depth int) string {
	return w.newline + strings.Repeat(w.step, depth)
}

// otherSettings decodes text with a parser that the package does not use, and
// separates our entry from the rest.
func otherSettings(t *testing.T, text string) (others map[string]any, entry any) {
	t.Helper()
	others = map[string]any{}
	if text = strings.TrimSpace(strings.TrimPrefix(text, "\uFEFF")); text != "" {
		must(t, json.Unmarshal([]byte(text), &others))
	}
	servers, _ := others["mcpServers"].(map[string]any)
	entry = servers["gatehouse"]
	delete(servers, "gatehouse")
	if len(servers) == 0 {
		delete(others, "mcpServers")
	}
	return others, entry
}

func TestConnectThenDisconnectRestoresAnyFile(t *testing.T) {
	path := tempHome(t)
	r := rand.New(rand.NewPCG(1, 2))
	wantEntry := map[string]any{"type": "stdio", "command": launch.Program, "args": []any{"mcp"}}

	for range 500 {
		original := randomSettings(r)
		wantOthers, _ := otherSettings(t, original)
		mustWrite(t, path, original)
		if changes, err := claudeServer.Disconnect(); err != nil || len(changes) > 0 {
			t.Fatalf("%q: disconnecting first gave %d changes and error %v", original, len(changes), err)
		}

		// Apply has its own tests, and would sync the disk on every round.
		connect := mustPlanConnect(t, launch)
		mustWrite(t, path, connect.after)
		mustWrite(t, backupPath(path), original)
		if others, entry := otherSettings(t, connect.after); !reflect.DeepEqual(others, wantOthers) || !reflect.DeepEqual(entry, wantEntry) {
			t.Fatalf("%q became %q", original, connect.after)
		}
		if strings.Contains(original, "\r\n") && strings.Count(connect.after, "\n") != strings.Count(connect.after, "\r\n") {
			t.Fatalf("%q got mixed line ends: %q", original, connect.after)
		}
		if strings.Contains(connect.Diff(), "s3cret") {
			t.Fatalf("%q leaked into the diff:\n%s", original, connect.Diff())
		}
		if changes, err := claudeServer.Connect(launch); err != nil || len(changes) > 0 {
			t.Fatalf("%q: connecting twice gave %d changes and error %v", original, len(changes), err)
		}
		if got := mustPlanDisconnect(t).after; got != original {
			t.Fatalf("%q came back as %q", original, got)
		}

		must(t, os.Remove(backupPath(path)))
		got := mustPlanDisconnect(t).after
		others, entry := otherSettings(t, got)
		_, hadServers := wantOthers["mcpServers"]
		if !reflect.DeepEqual(others, wantOthers) || entry != nil || hadServers && got != original {
			t.Fatalf("with no backup, %q came back as %q", original, got)
		}
	}
}

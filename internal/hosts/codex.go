package hosts

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/tidwall/gjson"

	"github.com/gatehouse/gatehouse/internal/hosts/jsonedit"
	"github.com/gatehouse/gatehouse/internal/hosts/tomledit"
)

const trustCodexHooks = "start `codex` and trust them when it asks, or under /hooks"

var codex = Host{
	Name: "codex", Title: "Codex", command: "codex",
	NextStep: "Codex skips new or changed hooks, and so gates nothing, until you trust them:\n" + trustCodexHooks + ".",
	folder:   locations.codex, files: codexFiles, obstacles: codexObstacles,
}

// codexServer is not prompted for, because gatehouse's tools gate themselves.
var codexServer = server[tomledit.Document]{
	parse: tomledit.Parse, list: "mcp_servers",
	defaults: []setting{{"default_tools_approval_mode", "approve"}},
}

var codexHooks = hooks{
	host: "codex", parse: jsonedit.Parse, handler: codexHandler,
	events: []event{
		{"SessionStart", notice},
		{"SessionEnd", closing},
		{"UserPromptSubmit", notice},
		{"PreToolUse", guard},
		{"PermissionRequest", prompt},
		{"PostToolUse", notice},
		{"Stop", notice},
	},
}

func codexFiles(p locations) []file {
	return []file{{p.codexConfig(), []part{codexServer}}, {p.codexHooks(), []part{codexHooks}}}
}

func codexHandler(e event, words []string) (handler, error) {
	line, err := shellLine(e, words)
	return handler{Type: "command", Command: line, Timeout: int64(e.timeout().Seconds()), StatusMessage: e.statusMessage()}, err
}

func codexObstacles(p locations, l Launch) (found []Finding) {
	config := peek(p.codexConfig(), tomledit.Parse)
	for _, s := range []struct {
		what string
		path []string
	}{
		{"the hooks", []string{"features", "hooks"}},
		{"the hooks", []string{"features", "codex_hooks"}},
		{"the MCP server", codexServer.path("enabled")},
	} {
		if config.Get(s.path...).Type == gjson.False {
			found = append(found, switchedOff(s.what, strings.Join(s.path, "."), p.codexConfig()))
		}
	}

	var skipped []string
	for _, in := range codexHooks.find(peek(p.codexHooks(), jsonedit.Parse), l) {
		if !codexRuns(config, p, in) {
			skipped = append(skipped, in.event)
		}
	}
	if len(skipped) > 0 {
		found = append(found, Finding{
			What:   "Codex skips the hooks that are not trusted and enabled: " + strings.Join(skipped, ", "),
			Remedy: trustCodexHooks,
		})
	}
	return found
}

var wordBoundary = regexp.MustCompile(`([a-z])([A-Z])`)

// codexRuns reads the trust that Codex recorded for a hook. Only the user gives
// that trust: gatehouse never writes it.
func codexRuns(config tomledit.Document, p locations, in foundHook) bool {
	event := strings.ToLower(wordBoundary.ReplaceAllString(in.event, "${1}_$2"))
	resolved, _ := filepath.EvalSymlinks(p.codex()) // Codex resolves a folder named by CODEX_HOME
	for _, path := range []string{p.codexHooks(), filepath.Join(resolved, filepath.Base(p.codexHooks()))} {
		record := config.Get(hooksKey, "state", fmt.Sprintf("%s:%s:%d:%d", path, event, in.group, in.index))
		if record.Get("trusted_hash").Str == codexDigest(event, in) && record.Get("enabled").Type != gjson.False {
			return true
		}
	}
	return false
}

// codexDigest is how Codex tells that a hook has changed since it was trusted.
func codexDigest(event string, in foundHook) string {
	entry := map[string]any{"async": false}
	for name, value := range in.entry.ForEach {
		entry[name.Str] = value.Value()
	}
	identity := map[string]any{"event_name": event, hooksKey: []any{entry}}
	if in.matcher.Exists() {
		identity["matcher"] = in.matcher.Str
	}
	// What cannot be encoded gets a digest that matches nothing.
	text, _ := json.Marshal(identity, json.Deterministic(true))
	return fmt.Sprintf("sha256:%x", sha256.Sum256(text))
}

package hosts

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"github.com/gatehouse/gatehouse/internal/hosts/jsonedit"
)

const (
	serversKey    = "mcpServers"
	serverName    = "gatehouse"
	bridgeCommand = "mcp"
)

// serverEntry has the members that "claude mcp add" writes, in its order.
type serverEntry struct {
	Type    string            `json:"type"`
	Command string            `json:"command"`
	Args    []string          `json:"args"`
	Env     map[string]string `json:"env"`
}

// entryPath returns the path of our entry, or of something inside it.
func entryPath(inside ...string) []string {
	return append([]string{serversKey, serverName}, inside...)
}

func entryIn(doc jsonedit.Document) gjson.Result {
	return doc.Get(entryPath()...)
}

func addServer(s settings, l Launch) ([]Change, error) {
	entry := entryIn(s.doc)
	if entry.Exists() && !isOurs(entry, l.Program) {
		return nil, notOurs(s.path)
	}
	doc, err := withLaunch(s.doc, l)
	if err != nil {
		return nil, malformed(s.path, err)
	}
	diff, err := entryDiff(s.path, entry, entryIn(doc), l.Env)
	if err != nil {
		return nil, err
	}
	return s.changeTo(doc.String(), diff), nil
}

func withLaunch(doc jsonedit.Document, l Launch) (jsonedit.Document, error) {
	if !entryIn(doc).Exists() {
		return doc.Set(entryPath(), serverEntry{Type: "stdio", Command: l.Program, Args: []string{bridgeCommand}, Env: l.Env})
	}
	doc, err := withString(doc, entryPath("command"), l.Program)
	if err != nil {
		return doc, err
	}
	for _, name := range slices.Sorted(maps.Keys(l.Env)) {
		if doc, err = withString(doc, entryPath("env", name), l.Env[name]); err != nil {
			return doc, err
		}
	}
	return doc, nil
}

// withString leaves an equal string alone, however it is escaped.
func withString(doc jsonedit.Document, path []string, value string) (jsonedit.Document, error) {
	if old := doc.Get(path...); old.Type == gjson.String && old.Str == value {
		return doc, nil
	}
	return doc.Set(path, value)
}

func removeServer(s settings) ([]Change, error) {
	entry := entryIn(s.doc)
	if !entry.Exists() {
		return nil, nil
	}
	// If the running binary cannot be found, entries are judged by name alone.
	running, _ := os.Executable()
	if !isOurs(entry, running) {
		return nil, notOurs(s.path)
	}
	diff, err := entryDiff(s.path, entry, gjson.Result{}, nil)
	if err != nil {
		return nil, err
	}
	if original, ok := beforeConnect(s); ok {
		return s.changeTo(original, diff), nil
	}
	return s.changeTo(s.doc.Delete(entryPath()).String(), diff), nil
}

// beforeConnect returns the backup if the entry is all that has been added to
// it. Only the backup knows whether the list of servers was absent, empty or
// null, and how an empty object was spaced.
func beforeConnect(s settings) (text string, ok bool) {
	backup, err := readSettings(backupPath(s.path))
	if err != nil || !backup.exists || entryIn(backup.doc).Exists() {
		return "", false
	}
	connected, err := backup.doc.Set(entryPath(), jsontext.Value(entryIn(s.doc).Raw))
	return backup.text, err == nil && connected.String() == s.text
}

// isOurs reports whether entry starts the bridge of any binary called
// gatehouse, wherever it was installed, or of program, whatever it is called.
func isOurs(entry gjson.Result, program string) bool {
	command := entry.Get("command").Str
	if command == "" || entry.Get("args.0").Str != bridgeCommand {
		return false
	}
	return strings.TrimSuffix(filepath.Base(command), ".exe") == programName ||
		command == program || sameFile(command, program)
}

// notOurs does not quote the entry, whose address or arguments may hold a key.
func notOurs(path string) error {
	return fmt.Errorf("%s has an MCP server named %q that does not run `gatehouse mcp`, so it was left alone; rename or remove %s and try again",
		path, serverName, strings.Join(entryPath(), "."))
}

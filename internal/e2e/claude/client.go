// Package claude runs the real Claude Code, offline, against a model that a
// test scripts in Go.
//
// The client gets a temporary home, a dummy key, an otherwise empty environment
// and a network with only loopback, so it can neither read this machine's
// settings nor reach a real service. A package that uses it needs:
//
//	func TestMain(m *testing.M) { os.Exit(claude.Isolate(m)) }
package claude

import (
	"encoding/json"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"
)

const (
	binaryVariable = "GATEHOUSE_E2E_CLAUDE"

	// The client remembers an approved key by its last 20 characters; this has fewer.
	dummyKey = "dummy-key-for-tests"
)

// A Client is one installation of Claude Code, removed when its test ends.
type Client struct {
	Home    string // holds .claude.json
	Project string // an empty folder that the client already trusts

	t      *testing.T
	binary string
	env    []string
	model  *model
}

// New sets up a client past its first-run screens and starts its model.
func New(t *testing.T, script Script) *Client {
	t.Helper()
	binary := os.Getenv(binaryVariable)
	if binary == "" {
		t.Fatalf("%s does not name a Claude Code binary; run .ci/run, which installs one and sets it", binaryVariable)
	}
	if !isolated {
		t.Fatal("Claude Code may only run in a loopback-only network; call claude.Isolate from TestMain")
	}

	root := shortTempDir(t)
	c := &Client{
		Home:    filepath.Join(root, "home"),
		Project: filepath.Join(root, "project"),
		t:       t,
		binary:  binary,
		model:   &model{t: t, script: script},
	}
	tmp := filepath.Join(root, "tmp")
	for _, dir := range []string{c.Home, c.Project, tmp} {
		must(t, os.Mkdir(dir, 0o700))
	}
	c.skipOnboarding()

	server := httptest.NewServer(c.model.handler())
	t.Cleanup(server.Close)
	c.env = []string{
		"PATH=/usr/bin:/bin",
		"TERM=xterm-256color",
		"HOME=" + c.Home,
		"TMPDIR=" + tmp,
		"ANTHROPIC_API_KEY=" + dummyKey,
		"ANTHROPIC_BASE_URL=" + server.URL,
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
		"DISABLE_AUTOUPDATER=1",
		"DISABLE_ERROR_REPORTING=1",
		"DISABLE_TELEMETRY=1",
	}
	return c
}

// Env returns the client's complete environment. Other programs that are run
// with it see the same home.
func (c *Client) Env() []string {
	return slices.Clone(c.env)
}

// Command returns Claude Code with args, ready to run in Project. It is killed
// if it is still running when the test ends.
func (c *Client) Command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(c.t.Context(), c.binary, args...)
	cmd.Dir = c.Project
	cmd.Env = c.Env()
	// A child that outlives the client must not keep Wait reading its output.
	cmd.WaitDelay = 5 * time.Second
	return cmd
}

// Results returns the tool results of the conversation that last reached the
// model, oldest first. It may be called while the client runs.
func (c *Client) Results() []Result {
	return c.model.latest().results()
}

// Tools returns the names of the tools that the model was last shown. It leaves
// out those hidden behind ToolSearch, which a real model has to look for first.
// A script can call them directly, but the client adds advice to their errors.
func (c *Client) Tools() []string {
	var names []string
	for _, tool := range c.model.latest().Tools {
		names = append(names, tool.Name)
	}
	return names
}

func (c *Client) skipOnboarding() {
	c.t.Helper()
	settings, err := json.MarshalIndent(map[string]any{
		"hasCompletedOnboarding": true,
		"theme":                  "dark",
		"customApiKeyResponses":  map[string][]string{"approved": {dummyKey}, "rejected": {}},
		"projects":               map[string]any{c.Project: map[string]bool{"hasTrustDialogAccepted": true}},
	}, "", "  ")
	must(c.t, err)
	must(c.t, os.WriteFile(filepath.Join(c.Home, ".claude.json"), settings, 0o600))
}

// shortTempDir is t.TempDir without the test's name, which would push the paths
// of Unix sockets under the home past their limit of about 100 bytes.
func shortTempDir(t *testing.T) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "claude")
	must(t, err)
	t.Cleanup(func() { must(t, os.RemoveAll(dir)) })
	// The client looks up a project's trust by its real path.
	resolved, err := filepath.EvalSymlinks(dir)
	must(t, err)
	return resolved
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

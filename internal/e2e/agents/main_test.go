//go:build e2e

package agents_test

import (
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gatehouse/gatehouse/internal/e2e/agents"
	"github.com/gatehouse/gatehouse/internal/hosts"
	"github.com/gatehouse/gatehouse/internal/places"
)

// TestMain lets the clients start this binary in place of gatehouse.
func TestMain(m *testing.M) {
	var err error
	switch args := os.Args[1:]; {
	case len(args) == 1 && args[0] == "mcp":
		err = serveTickets(os.Getenv("TICKET"))
	case len(args) == 6 && args[0] == "hook":
		err = standInHook(args[1], args[5])
	default:
		os.Exit(agents.Isolate(m))
	}
	if err != nil {
		log.Fatal(err)
	}
}

type newClient func(*testing.T, agents.Script) *agents.Client

func eachClient(t *testing.T, test func(*testing.T, newClient)) {
	for name, start := range map[string]newClient{"claude": agents.Claude, "codex": agents.Codex, "gemini": agents.Gemini} {
		t.Run(name, func(t *testing.T) { test(t, start) })
	}
}

const closingText = "All done."

// oneTurn starts a client whose model makes the calls of one turn and then ends.
func oneTurn(t *testing.T, start newClient, turn func(*agents.Client) agents.Turn) (c *agents.Client) {
	c = start(t, func(results []agents.Result) agents.Turn {
		if len(results) == 0 {
			return turn(c)
		}
		return agents.Turn{Text: closingText}
	})
	return c
}

// connect does what "gatehouse connect" would, for a link to this binary in a
// folder whose name needs quoting.
func connect(t *testing.T, c *agents.Client) (hosts.Host, hosts.Launch) {
	t.Helper()
	t.Setenv("HOME", c.Home)
	for _, name := range []string{"CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME"} {
		t.Setenv(name, "")
	}
	dir := filepath.Join(c.Home, `Zoë's "odd" folder; (1)`)
	l := hosts.Launch{Program: filepath.Join(dir, "gatehouse"), Env: map[string]string{"TICKET": ticket}, Home: places.HomeIn(dir)}
	self, err := os.Executable()
	must(t, err)
	must(t, os.Mkdir(dir, 0o700))
	must(t, os.Symlink(self, l.Program))

	host, err := hosts.Find(c.Host)
	must(t, err)
	reconnect(t, host, l)
	return host, l
}

func reconnect(t *testing.T, host hosts.Host, l hosts.Launch) {
	t.Helper()
	changes, err := host.Connect(l)
	must(t, err)
	for _, change := range changes {
		_, err := change.Apply()
		must(t, err)
	}
}

func finish(t *testing.T, cmd *exec.Cmd) {
	t.Helper()
	if out, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(out), closingText) {
		t.Fatalf("the client ended with error %v and printed:\n%s", err, out)
	}
}

func wantMade(t *testing.T, c *agents.Client, name string, want bool) {
	t.Helper()
	if _, err := os.Stat(filepath.Join(c.Project, name)); (err == nil) != want {
		t.Errorf("%s exists: %t, want %t; the model received %+v", name, err == nil, want, c.Results())
	}
}

func wantTold(t *testing.T, c *agents.Client, text string) {
	t.Helper()
	for _, result := range c.Results() {
		if strings.Contains(result.Text, text) {
			return
		}
	}
	t.Errorf("the model received %+v, want %q among it", c.Results(), text)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

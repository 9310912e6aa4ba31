package hosts

import (
	"slices"

	"github.com/tidwall/gjson"

	"github.com/gatehouse/gatehouse/internal/hosts/jsonedit"
)

var gemini = Host{
	Name: "gemini", Title: "Gemini CLI", command: "gemini", expands: "$",
	NextStep: "Gemini CLI runs hooks only in folders that you trust, and may still show its own\nprompt for a call that gatehouse has allowed.",
	folder:   locations.gemini, files: geminiFiles, obstacles: geminiObstacles,
}

var geminiHooks = hooks{
	host: "gemini", parse: jsonedit.ParseWithComments, handler: geminiHandler,
	events: []event{
		{"SessionStart", notice},
		{"SessionEnd", closing},
		{"BeforeAgent", notice},
		{"BeforeTool", guard},
		{"AfterTool", notice},
		{"AfterAgent", notice},
		{"Notification", notice},
	},
}

func geminiFiles(p locations) []file {
	// The server is not prompted for, because gatehouse's tools gate themselves.
	trusted := jsonServer(jsonedit.ParseWithComments, setting{"trust", true})
	return []file{{p.geminiSettings(), []part{trusted, geminiHooks}}}
}

// geminiHandler has a name, which Gemini CLI shows while the hook runs.
func geminiHandler(e event, words []string) (handler, error) {
	line, err := shellLine(e, words)
	return handler{Name: programName, Type: "command", Command: line, Timeout: e.timeout().Milliseconds()}, err
}

func geminiObstacles(p locations, _ Launch) (found []Finding) {
	settings := peek(p.geminiSettings(), jsonedit.ParseWithComments).Get()
	namesUs := func(key string) bool {
		return slices.ContainsFunc(settings.Get(key).Array(), func(name gjson.Result) bool { return name.Str == programName })
	}
	for _, s := range []struct {
		what, key string
		off       bool
	}{
		{"the hooks", "hooksConfig.enabled", settings.Get("hooksConfig.enabled").Type == gjson.False},
		{"the hooks", "hooksConfig.disabled", namesUs("hooksConfig.disabled")},
		{"the MCP server", "mcp.excluded", namesUs("mcp.excluded")},
		{"the MCP server", "mcp.allowed", settings.Get("mcp.allowed.0").Exists() && !namesUs("mcp.allowed")},
	} {
		if s.off {
			found = append(found, switchedOff(s.what, s.key, p.geminiSettings()))
		}
	}
	return found
}

package hosts

import "github.com/gatehouse/gatehouse/internal/hosts/jsonedit"

const noHooks = "It gets gatehouse's MCP tools but no hooks, so its own tool calls are not gated."

var cursor = Host{
	Name: "cursor", Title: "Cursor", NextStep: noHooks, command: "cursor", expands: "${",
	folder: locations.cursor,
	files: func(p locations) []file {
		return []file{{p.cursorServers(), []part{jsonServer(jsonedit.ParseWithComments).stdio()}}}
	},
}

var claudeDesktop = Host{
	Name: "claude-desktop", Title: "Claude Desktop", NextStep: noHooks,
	folder: locations.desktop,
	files: func(p locations) []file {
		return []file{{p.desktopConfig(), []part{jsonServer(jsonedit.Parse)}}}
	},
}

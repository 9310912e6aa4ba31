package hosts

import (
	"os"
	"path/filepath"
)

var claude = Host{Name: "claude", Title: "Claude Code", serversFile: claudeServersFile}

// claudeServersFile returns the file that "claude mcp add --scope user" edits.
func claudeServersFile() (string, error) {
	dir := os.Getenv("CLAUDE_CONFIG_DIR")
	file := filepath.Join(dir, ".claude.json")
	if dir == "" {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", err
		}
		// By default the file is beside the configuration folder, not in it.
		dir, file = filepath.Join(home, ".claude"), filepath.Join(home, ".claude.json")
	}
	// Claude Code uses this file instead wherever it exists.
	legacy := filepath.Join(dir, ".config.json")
	if _, err := os.Stat(legacy); err == nil {
		file = legacy
	}
	return filepath.Abs(file)
}

package pane

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"

	tea "github.com/charmbracelet/bubbletea"
)

// Editor hands the terminal to the user's editor until it closes the file.
func Editor(ctx context.Context, path string, done func(error) tea.Msg) tea.Cmd {
	editor := cmp.Or(os.Getenv("VISUAL"), os.Getenv("EDITOR"), "vi")
	// The variable may hold arguments, as in "code --wait". The path is not part of the script.
	cmd := exec.CommandContext(ctx, "sh", "-c", editor+` "$1"`, "sh", path)
	return tea.ExecProcess(cmd, func(err error) tea.Msg {
		if err != nil {
			err = fmt.Errorf("the editor %q ($EDITOR) failed: %w", editor, err)
		}
		return done(err)
	})
}

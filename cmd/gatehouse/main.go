// Command gatehouse is a console where a person approves, denies or revises what
// agents ask to do.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/gatehouse/gatehouse/internal/version"
	"github.com/gatehouse/gatehouse/internal/visible"
)

func main() {
	root := &cobra.Command{
		Use:   "gatehouse",
		Short: "Approve, deny or revise what your agents ask to do",
		Long: "gatehouse opens a console where everything that agents are waiting on appears\n" +
			"and is settled by a keystroke. Run it in a terminal beside your agent.",
		Version:       version.String(),
		RunE:          runConsole,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(auditCommand(), connectCommand(), demoCommand(), disconnectCommand(), doctorCommand(),
		hookCommand(), mcpCommand(), rulesCommand(), serveCommand(), statusCommand())
	err := root.Execute()
	if code, ok := errors.AsType[exitCode](err); ok {
		os.Exit(int(code))
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "gatehouse:", strings.Join(visible.Lines(strings.ReplaceAll(err.Error(), "\t", "  ")), "\n"))
		os.Exit(1)
	}
}

// exitCode ends a command that has said all that it has to say.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprint("exit status ", int(c)) }

// untilStopped returns a context that ends when the process is told to stop, or
// gets one of the other signals.
func untilStopped(cmd *cobra.Command, others ...os.Signal) (context.Context, context.CancelFunc) {
	return signal.NotifyContext(cmd.Context(), append(others, syscall.SIGTERM, syscall.SIGHUP)...)
}

// workingFolder resolves links, as the rules do for a folder that they name.
func workingFolder() (string, error) {
	dir, err := os.Getwd()
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return "", fmt.Errorf("find the working folder: %w", err)
	}
	return dir, nil
}

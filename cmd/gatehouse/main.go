// Command gatehouse is a console where a person approves, denies or revises what
// agents ask to do.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/gatehouse/gatehouse/internal/version"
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
	root.AddCommand(askCommand(), auditCommand(), callCommand(), connectCommand(), demoCommand(), disconnectCommand(), doctorCommand(),
		examineCommand(), execCommand(), hookCommand(), keysCommand(), mcpCommand(), rulesCommand(), runCommand(), runsCommand(), serveCommand(), statusCommand(), tailCommand())
	explainUsage(root)
	err := root.Execute()
	if code, ok := errors.AsType[exitCode](err); ok {
		os.Exit(int(code))
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "gatehouse:", shown(err.Error()))
		os.Exit(1)
	}
}

// exitCode ends a command that has said all that it has to say.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprint("exit status ", int(c)) }

// untilStopped returns a context that ends when the process is told to stop, or
// gets one of the other signals. Under nohup a hang-up counts only if it is among those.
func untilStopped(cmd *cobra.Command, others ...os.Signal) (context.Context, context.CancelFunc) {
	if !signal.Ignored(syscall.SIGHUP) {
		others = append(others, syscall.SIGHUP)
	}
	return signal.NotifyContext(cmd.Context(), append(others, syscall.SIGTERM)...)
}

// terminalClosed reports whether err comes from printing to a terminal that was closed. That is
// no reason to stop: the hang-up signal is, which may come later or be ignored.
func terminalClosed(err error) bool {
	out, statErr := os.Stdout.Stat()
	return errors.Is(err, syscall.EIO) && statErr == nil && out.Mode()&os.ModeCharDevice != 0
}

package main

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/gatehouse/gatehouse/internal/places"
	"github.com/gatehouse/gatehouse/mcpserver"
)

func mcpCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "mcp",
		Short: "Serve MCP on standard input and output, for a host to start",
		Long: "mcp is the bridge that a host such as Claude Code starts. It relays tool calls to\n" +
			"the console, which may start before it, after it, or restart under it.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			home, err := places.FindHome()
			if err != nil {
				return err
			}
			dir, err := workingFolder()
			if err != nil {
				return err
			}
			return mcpserver.Bridge(cmd.Context(), home, dir, os.Stdin, os.Stdout)
		},
	}
}

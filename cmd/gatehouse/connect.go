package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/gatehouse/gatehouse/internal/hosts"
	"github.com/gatehouse/gatehouse/internal/places"
)

func connectCommand() *cobra.Command {
	var preview bool
	cmd := &cobra.Command{
		Use: "connect HOST", Short: "Add gatehouse to a host's settings",
		Example: "  gatehouse connect claude", ValidArgs: hostNames(), Args: cobra.MaximumNArgs(1),
	}
	cmd.Flags().BoolVar(&preview, "print", false, "only show the change")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return errors.New("name a host, as in `gatehouse connect claude`")
		}
		host, err := hosts.Find(args[0])
		if err != nil {
			return err
		}
		launch, err := thisLaunch()
		if err != nil {
			return err
		}
		changes, err := host.Connect(launch)
		if err != nil {
			return err
		}
		return apply(cmd.OutOrStdout(), changes, preview, host.Title+" is already connected.",
			fmt.Sprintf("Connected. Restart %s, and keep `gatehouse` open beside it.\nTo undo this: gatehouse disconnect %s", host.Title, host.Name))
	}
	return cmd
}

// thisLaunch records where the home is, since a host may start the bridge with
// another environment and in another folder.
func thisLaunch() (l hosts.Launch, err error) {
	l.Env = map[string]string{}
	for _, name := range places.HomeVariables {
		if dir := os.Getenv(name); dir != "" && (name == "GATEHOUSE_HOME" || filepath.IsAbs(dir)) {
			if l.Env[name], err = filepath.Abs(dir); err != nil {
				return l, err
			}
		}
	}
	l.Program, err = hosts.Program()
	return l, err
}

func disconnectCommand() *cobra.Command {
	var preview, all bool
	cmd := &cobra.Command{
		Use: "disconnect HOST", Short: "Remove gatehouse from a host's settings",
		Example: "  gatehouse disconnect claude", ValidArgs: hostNames(), Args: cobra.MaximumNArgs(1),
	}
	cmd.Flags().BoolVar(&preview, "print", false, "only show the change")
	cmd.Flags().BoolVar(&all, "all", false, "disconnect every host")
	cmd.RunE = func(cmd *cobra.Command, names []string) (faults error) {
		if all == (len(names) == 1) {
			return errors.New("name one host, as in `gatehouse disconnect claude`, or use --all")
		}
		if all {
			names = hostNames()
		}
		for _, name := range names {
			host, err := hosts.Find(name)
			if err != nil {
				return err
			}
			changes, err := host.Disconnect()
			if err == nil {
				err = apply(cmd.OutOrStdout(), changes, preview, host.Title+" is not connected.", "Disconnected. Restart "+host.Title+".")
			}
			faults = errors.Join(faults, err)
		}
		return faults
	}
	return cmd
}

func hostNames() (names []string) {
	for _, h := range hosts.All() {
		names = append(names, h.Name)
	}
	return names
}

func apply(out io.Writer, changes []hosts.Change, preview bool, unchanged, done string) error {
	for _, change := range changes {
		if preview {
			fmt.Fprint(out, change.Diff())
			continue
		}
		switch backup, err := change.Apply(); {
		case err != nil:
			return err
		case backup == "":
			fmt.Fprintf(out, "Created %s\n", change.Path)
		default:
			fmt.Fprintf(out, "Changed %s (backup: %s)\n", change.Path, backup)
		}
	}
	if len(changes) == 0 {
		fmt.Fprintln(out, unchanged)
	} else if !preview {
		fmt.Fprintln(out, done)
	}
	return nil
}

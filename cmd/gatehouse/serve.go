package main

import (
	"context"
	"errors"
	"os"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/gatehouse/gatehouse/internal/audit"
	"github.com/gatehouse/gatehouse/internal/house"
	"github.com/gatehouse/gatehouse/internal/journal"
	"github.com/gatehouse/gatehouse/internal/places"
	"github.com/gatehouse/gatehouse/internal/runs"
	"github.com/gatehouse/gatehouse/internal/visible"
	"github.com/gatehouse/gatehouse/internal/webhooks"
	"github.com/gatehouse/gatehouse/tui/look"
)

func serveCommand() *cobra.Command {
	var acceptChanges, asJSON bool
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run with no screen: rules decide, and the rest waits for a console",
		Long: "serve runs gatehouse with no screen and prints each event. Rules decide what they\n" +
			"can. Everything else stays open until you run `gatehouse`, which takes over.",
		Args: cobra.NoArgs,
	}
	cmd.Flags().BoolVar(&acceptChanges, "accept-changes", false, "accept rules.toml, config.toml and the bots as they are at the start")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print events as JSON Lines")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		home, err := places.FindHome()
		if err != nil {
			return err
		}
		// The heap is so small that, under load, the collector would run every few dozen calls. It counts this
		// ballast, which is never written to and so takes no memory itself.
		defer runtime.KeepAlive(make([]byte, 12<<20))
		ctx, stop := untilStopped(cmd, os.Interrupt)
		defer stop()
		var first []func(house.Desks) error
		if acceptChanges {
			first = append(first, func(desks house.Desks) error { return desks.Settings.AcceptOnDisk(ctx) })
		}
		return inHouse(ctx, home, house.Server, func(h *house.House, _ house.Desks) error { return serve(cmd, h, asJSON) }, first...)
	}
	return cmd
}

func serve(cmd *cobra.Command, h *house.House, asJSON bool) error {
	ctx := h.Context()
	head, err := h.Journal.Head(ctx)
	if err != nil {
		return err
	}
	waits, err := runs.Waits(ctx, h.Journal)
	if err != nil {
		return err
	}
	for _, f := range h.Settings.InForce().Files {
		if f.Fault != "" {
			cmd.PrintErrf("%s. What was last accepted stays in force.\n", visible.Line(f.Fault))
		} else if f.Change != "" {
			cmd.PrintErrf("%s has changed. Approve that in the console, or start with --accept-changes.\n", visible.Line(f.Name))
		}
	}
	failing, err := webhooks.Failing(ctx, h.Journal, h.Settings.InForce().Config.Webhooks)
	if err != nil {
		return err
	}
	for _, w := range failing {
		cmd.PrintErrln(visible.Line(w.Problem()), w.Remedy)
	}
	if h.Port.Fault != "" {
		cmd.PrintErrln(h.Port.Fault + ".")
	} else {
		cmd.PrintErrln("Listening on " + h.Port.URL)
	}
	if err := openDoors(h); err != nil {
		return err
	}
	cmd.PrintErrf("Serving with %s. Run `gatehouse` to decide.\n", look.Count(len(waits), "open wait"))

	// Printing may block on a pipe that nobody reads, which must not keep a console out.
	failed := make(chan error, 1)
	go func() { failed <- printEvents(ctx, cmd, h.Journal, head.Seq, asJSON) }()
	for {
		select {
		case fault := <-h.Faults:
			cmd.PrintErrln("gatehouse:", visible.Line(fault.Error()))
		case err := <-failed:
			if ctx.Err() == nil && !terminalClosed(err) {
				return err
			}
		case <-ctx.Done():
			if errors.Is(context.Cause(ctx), house.ErrTakenOver) {
				cmd.PrintErrln("A console has taken over.")
			}
			return nil
		}
	}
}

func printEvents(ctx context.Context, cmd *cobra.Command, j *journal.Journal, after int64, asJSON bool) (err error) {
	sub := j.Subscribe(after)
	defer sub.Close()
	for err == nil {
		err = sub.Next(ctx, 1024, func(entries []journal.Entry) error {
			if !asJSON {
				return audit.WriteLog(cmd.OutOrStdout(), entries)
			}
			batch := journal.Filter{After: entries[0].Seq - 1, Before: entries[len(entries)-1].Seq + 1}
			return audit.WriteJSONLines(cmd.OutOrStdout(), j.Scan(ctx, batch))
		})
	}
	return err
}

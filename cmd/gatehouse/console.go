package main

import (
	"context"
	"errors"
	"net"
	"os"
	"os/signal"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/gatehouse/gatehouse/internal/hooks"
	"github.com/gatehouse/gatehouse/internal/house"
	"github.com/gatehouse/gatehouse/internal/places"
	"github.com/gatehouse/gatehouse/mcpserver"
	"github.com/gatehouse/gatehouse/tui"
)

func runConsole(cmd *cobra.Command, _ []string) error {
	terminal, err := ownTerminal()
	if err != nil {
		return err
	}
	home, err := places.FindHome()
	if err != nil {
		return err
	}
	ctx, stop := untilStopped(cmd)
	defer stop()
	return inHouse(ctx, home, house.Console, func(h *house.House, desks house.Desks) error {
		if err := openDoors(h); err != nil {
			return err
		}
		return tui.Run(h.Context(), h, desks, terminal, tui.Options{OfferHosts: true})
	})
}

func ownTerminal() (tui.Terminal, error) {
	if !term.IsTerminal(int(os.Stdin.Fd())) || !term.IsTerminal(int(os.Stdout.Fd())) {
		return tui.Terminal{}, errors.New("the console needs a terminal; to run without one, use `gatehouse serve`")
	}
	// The screen reads Ctrl+C as a key. As a signal it comes from $EDITOR, and is not for us.
	signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	return tui.Terminal{In: os.Stdin, Out: os.Stdout, Getenv: os.Getenv}, nil
}

// inHouse holds the home while run runs.
func inHouse(ctx context.Context, home places.Home, mode house.Mode, run func(*house.House, house.Desks) error) error {
	h, desks, err := house.Open(ctx, home, mode)
	if err != nil {
		return err
	}
	return errors.Join(run(h, desks), h.Close())
}

// openDoors lets agents in.
func openDoors(h *house.House) error {
	server := mcpserver.New(mcpserver.Services{Journal: h.Journal, Gate: h.Gate, Roster: h.Roster})
	return errors.Join(
		h.Listen(h.Home.HookSocket(), func(ctx context.Context, conn net.Conn) { hooks.Serve(ctx, conn, h.Sessions) }),
		h.Listen(h.Home.MCPSocket(), server.ServeLocal))
}

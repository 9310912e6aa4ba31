// Package demo plays scripted agents against a throw-away home. Each is an MCP
// client of a real bridge process, so the console sees what it would in use.
package demo

import (
	"context"
	_ "embed"
	"os"
	"path/filepath"

	"golang.org/x/sync/errgroup"

	"github.com/gatehouse/gatehouse/internal/config"
	"github.com/gatehouse/gatehouse/internal/places"
)

//go:embed rules.toml
var rules []byte

// Stage is a folder with a home and the agents' projects.
type Stage struct {
	Home places.Home
	dir  string
}

// Prepare sets the stage in an empty folder.
func Prepare(dir string) (Stage, error) {
	s := Stage{Home: places.HomeIn(dir), dir: dir}
	return s, os.WriteFile(filepath.Join(dir, config.RulesFile), rules, 0o600)
}

// Play runs the agents until ctx ends, or one of them fails.
func (s Stage) Play(ctx context.Context) error {
	group, playing := errgroup.WithContext(ctx)
	for _, part := range parts {
		group.Go(func() error {
			a, err := s.start(playing, part.agent, part.project)
			if err != nil {
				return err
			}
			defer a.client.Close()
			for round := 0; a.err == nil; round++ {
				part.play(a, round)
			}
			return a.err
		})
	}
	if err := group.Wait(); ctx.Err() == nil {
		return err
	}
	return nil
}

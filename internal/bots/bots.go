// Package bots drives runs: a message to a bot, or a single call of an app's tool
// or of a workflow. It keeps their order and their limits, and gives each an end.
//
// Whatever a run was told or has done is in the store before anyone hears of it. A
// restart takes up the runs that only waited on a person, and fails the others.
package bots

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/gatehouse/gatehouse/internal/actions"
	"github.com/gatehouse/gatehouse/internal/apps"
	"github.com/gatehouse/gatehouse/internal/caller"
	"github.com/gatehouse/gatehouse/internal/config"
	"github.com/gatehouse/gatehouse/internal/fault"
	"github.com/gatehouse/gatehouse/internal/files"
	"github.com/gatehouse/gatehouse/internal/journal"
	"github.com/gatehouse/gatehouse/internal/places"
	"github.com/gatehouse/gatehouse/internal/redact"
	"github.com/gatehouse/gatehouse/internal/runs"
	"github.com/gatehouse/gatehouse/internal/settings"
)

// The entries that this package writes. The summary of KindOutput and KindLog is
// the very text, in pieces; a piece that ends a line has the line end.
const (
	KindMessage   journal.Kind = "run.message"
	KindWorking   journal.Kind = "run.working"
	KindOutput                 = runs.KindOutput
	KindLog       journal.Kind = "run.log"
	KindContext   journal.Kind = "run.context"
	KindUsage     journal.Kind = "run.usage"
	KindProgress  journal.Kind = "run.progress"
	KindResumed   journal.Kind = "run.resumed"
	KindCompleted journal.Kind = "run.completed"
	KindFailed    journal.Kind = "run.failed"
	KindCancelled journal.Kind = "run.cancelled"
)

// MaxUnfinished is how many driven runs one principal may have that are not over.
const MaxUnfinished = 1000

// Options is what the bots work with.
type Options struct {
	Journal  *journal.Journal
	Settings *settings.Settings
	Actions  *actions.Actions
	Apps     *apps.Apps
	Files    *files.Files
	Secrets  *redact.Known
	Home     places.Home
	// Report is told of failures that no caller hears of.
	Report func(error)
	// Reviewer is who sits at the desk, as the journal names them.
	Reviewer string
}

// Bots is the side that agents reach.
type Bots struct {
	Options
	// life ends when gatehouse is closing.
	life    context.Context
	running sync.WaitGroup
	// flood lets one large batch of events at a time queue for the store, ahead of a verdict.
	flood sync.Mutex
	// results holds, by runs.ID, the apps.Result of each call that has just ended.
	results sync.Map
	// pumping is held while runs are started. That reads the store, which must not be done
	// under mu, because a commit takes mu.
	pumping sync.Mutex

	mu sync.Mutex
	// jobs holds every run that is not over, and queue those of them that have not begun.
	jobs  map[runs.ID]*job
	queue []*job
}

// New returns the two sides of the bots, for a process that lasts as long as life.
func New(life context.Context, o Options) (*Bots, *Desk) {
	b := &Bots{Options: o, life: life, jobs: map[runs.ID]*job{}}
	return b, &Desk{b}
}

// Close returns, once life has ended, when every engine has stopped.
func (b *Bots) Close() {
	b.pump() // whatever was being started has been, and nothing more will be
	b.running.Wait()
}

// Published returns the bots that a caller may see, in one project or, if that is empty, in all.
func (b *Bots) Published(ctx context.Context, c caller.Caller, project string) ([]config.Bot, error) {
	state, err := b.Settings.Whole(ctx)
	project = strings.ToLower(strings.TrimSpace(project))
	visible := slices.DeleteFunc(slices.Clone(state.Bots), func(bot config.Bot) bool {
		return !bot.Published || !c.Sees(bot.Project) || (project != "" && bot.Project != project)
	})
	if err == nil && len(visible) == 0 && project != "" && project != config.DefaultProject && project != c.BotProject {
		err = fault.Unknown.Errorf("unknown projectRef %.80q: STACKLINK_LIST_PROJECTS lists them", project)
	}
	return visible, err
}

// Find returns a published bot by its id or, failing that, by its name.
func (b *Bots) Find(ctx context.Context, c caller.Caller, project, id string) (config.Bot, error) {
	all, err := b.Published(ctx, c, project)
	if err != nil {
		return config.Bot{}, err
	}
	var named []config.Bot
	var ids []string
	for _, bot := range all {
		if ids = append(ids, bot.ID); strings.EqualFold(bot.ID, strings.TrimSpace(id)) {
			return bot, nil
		}
		if strings.EqualFold(bot.Name, strings.TrimSpace(id)) {
			named = append(named, bot)
		}
	}
	if len(named) == 1 {
		return named[0], nil
	}
	for _, f := range b.Settings.InForce().Files {
		if f.Fault != "" && !f.InForce() && !c.Principal.Remote() && strings.EqualFold(config.BotID(f.Name), strings.TrimSpace(id)) {
			return config.Bot{}, fault.Unknown.Errorf("the bot's file cannot be used: %s", f.Fault)
		}
	}
	known := "none is published"
	if len(ids) > 0 {
		known = "the published ones are " + strings.Join(ids[:min(len(ids), 50)], ", ")
	}
	return config.Bot{}, fault.Unknown.Errorf("there is no bot %.80q: %s. A new or changed bot file counts once it is approved in the console", id, known)
}

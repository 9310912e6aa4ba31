// Package audit puts the journal into words and files for people to read.
package audit

import (
	"strings"

	"github.com/gatehouse/gatehouse/internal/gate"
	"github.com/gatehouse/gatehouse/internal/journal"
	"github.com/gatehouse/gatehouse/internal/runs"
	"github.com/gatehouse/gatehouse/internal/settings"
)

// Tone is how an entry should strike the reader.
type Tone int

// The tones.
const (
	Quiet Tone = iota
	Plain
	Asking
	Changing
	Good
	Bad
	Warning
)

// Phrase is a kind of entry in words.
type Phrase struct {
	Verb string
	Tone Tone
	// Settles is set for an entry that ends a wait or takes the place of one.
	Settles bool
}

var phrases = map[journal.Kind]Phrase{
	runs.KindStarted: {"started", Quiet, false},
	runs.KindEvent:   {"logged", Plain, false},

	gate.KindOpened:    {"asked", Asking, false},
	gate.KindRevised:   {"revised", Asking, false},
	gate.KindSentBack:  {"sent back", Changing, false},
	gate.KindEscalated: {"escalated", Warning, false},
	gate.KindApproved:  {"approved", Good, true},
	gate.KindRejected:  {"denied", Bad, true},
	gate.KindAllowed:   {"rule allowed", Good, true},
	gate.KindBlocked:   {"rule denied", Bad, true},
	gate.KindExpired:   {"expired", Warning, true},
	gate.KindDelivered: {"agent told", Quiet, false},
	gate.KindSpent:     {"token used", Good, false},
	gate.KindRefused:   {"token refused", Bad, false},

	settings.KindProposed:  {"proposed", Asking, false},
	settings.KindAccepted:  {"accepted", Good, true},
	settings.KindDeclined:  {"declined", Bad, true},
	settings.KindWithdrawn: {"withdrawn", Quiet, true},
	settings.KindBroken:    {"broken file", Bad, false},
	settings.KindMended:    {"mended", Good, false},
}

// Say returns the words for a kind of entry.
func Say(kind journal.Kind) Phrase {
	if p, ok := phrases[kind]; ok {
		return p
	}
	return Phrase{Verb: string(kind), Tone: Plain}
}

// Who shortens an actor to the name that matters: "claude-code" for
// "local/claude-code", and "you" for the person at the console.
func Who(actor string) string {
	if strings.HasPrefix(actor, "person") {
		return "you"
	}
	if rule, ok := strings.CutPrefix(actor, "rule:"); ok {
		return "rule " + rule
	}
	return strings.TrimPrefix(actor, "local/")
}

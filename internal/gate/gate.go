// Package gate keeps requests: their revisions, notes, verdicts and tokens.
//
// A Gate is the side that agents reach, and has no way to decide. A Desk is the
// side that a person reaches. Whatever either returns is already on disk.
package gate

import (
	"fmt"
	"sync"
	"time"

	"github.com/gatehouse/gatehouse/internal/journal"
	"github.com/gatehouse/gatehouse/internal/policy"
)

// The entries that the gate writes.
const (
	KindOpened       journal.Kind = "request.opened"
	KindRevised      journal.Kind = "request.revised"
	KindSentBack     journal.Kind = "request.changes_requested"
	KindRiskRaised   journal.Kind = "request.risk_raised"
	KindEdited       journal.Kind = "request.edited"
	KindEscalated    journal.Kind = "request.escalated"
	KindApproved     journal.Kind = "request.approved"
	KindRejected     journal.Kind = "request.rejected"
	KindAllowed      journal.Kind = "request.allowed_by_rule"
	KindBlocked      journal.Kind = "request.rejected_by_rule"
	KindExpired      journal.Kind = "request.expired"
	KindApprovalSent journal.Kind = "request.approval_sent"
	KindDenialSent   journal.Kind = "request.denial_sent"
	KindWithdrawn    journal.Kind = "request.withdrawn"
	KindAnswered     journal.Kind = "request.answered_in_host"
	KindHandedBack   journal.Kind = "request.handed_back"
	KindResumed      journal.Kind = "request.resumed"
	KindDelivered    journal.Kind = "request.delivered"
	KindSpent        journal.Kind = "token.spent"
	KindRefused      journal.Kind = "token.refused"
)

// Terms are the settings under which a request is judged.
type Terms struct {
	Rules       policy.Rules
	ExpireAfter time.Duration
	// Env is what the rules must know of this machine to judge a tool call.
	Env policy.Env
}

// Options says how to open a gate.
type Options struct {
	// KeyFile holds the secret behind digests and tokens. It is made if missing.
	KeyFile string
	// HeldDir holds the payloads that contain a secret.
	HeldDir string
	// Terms is called for every request. If it fails, so does the request.
	Terms func() (Terms, error)
	// Reviewer is who sits at the desk, as the journal names them.
	Reviewer string
}

// Gate takes requests and hands out verdicts.
type Gate struct {
	journal *journal.Journal
	key     key
	held    held
	terms   func() (Terms, error)
	// expiring wakes Run when a request will expire before its next look.
	expiring chan struct{}

	mu      sync.Mutex
	waiters map[ThreadID]map[chan Request]struct{}
	// handing counts, per thread, replies that carry its verdict and are not
	// yet recorded as delivered.
	handing map[ThreadID]int
}

// Open returns the two sides of a gate.
func Open(j *journal.Journal, o Options) (*Gate, *Desk, error) {
	k, err := loadKey(o.KeyFile)
	if err != nil {
		return nil, nil, fmt.Errorf("read the signing key: %w", err)
	}
	g := &Gate{
		journal: j, key: k, held: held(o.HeldDir), terms: o.Terms, expiring: make(chan struct{}, 1),
		waiters: map[ThreadID]map[chan Request]struct{}{}, handing: map[ThreadID]int{},
	}
	return g, &Desk{gate: g, reviewer: o.Reviewer}, nil
}

package gate_test

import (
	"bytes"
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gatehouse/gatehouse/internal/gate"
	"github.com/gatehouse/gatehouse/internal/payload"
	"github.com/gatehouse/gatehouse/internal/runs"
)

func TestOfAHundredRacingValidationsOneSucceeds(t *testing.T) {
	w := newWorld(t)
	token := w.approve(w.ask(`{"amount":400}`))
	valid := race(100, func(int) bool {
		v, err := w.Validate(t.Context(), agent, "task", token, payload.Payload{})
		if err != nil || (!v.Valid && v.Reason != gate.TokenUsed) {
			t.Errorf("got %+v, %v", v, err)
		}
		return v.Valid
	})
	if valid != 1 {
		t.Errorf("%d succeeded", valid)
	}
}

func TestOnlySuccessSpendsAToken(t *testing.T) {
	w := newWorld(t)
	r, pending := w.ask(`{"amount":9007199254740993}`), w.ask(`{"amount":400}`)
	if r.Status != gate.Blocked || w.hear(r).Token != "" || w.hear(pending).Token != "" {
		t.Fatal("a request that was not approved has a token")
	}
	r = w.ask(`{"amount":250,"account":9007199254740993}`)
	token := w.approve(r)
	for _, c := range []struct {
		task, token, payload string
		want                 gate.Reason
	}{
		{"other", token, `{"amount":250,"account":9007199254740993}`, gate.WrongTask},
		{"task", token, `{"amount":250,"account":9007199254740992}`, gate.PayloadMismatch},
		{"task", token, `{}`, gate.PayloadMismatch},
		{"task", token[:len(token)-1] + "9", `{}`, gate.TokenUnknown},
		{"task", strings.Replace(token, string(r.Thread[4:]), string(pending.Thread[4:]), 1), `{"amount":400}`, gate.TokenUnknown},
		{"task", "nonsense", `{}`, gate.TokenUnknown},
		{"task", token, `{"account":9007199254740993,"amount":250.0}`, ""},
	} {
		v, err := w.Validate(t.Context(), agent, c.task, c.token, object(c.payload))
		if err != nil || v.Reason != c.want || v.Valid != (c.want == "") || v.Payload.IsZero() == v.Valid {
			t.Errorf("%+v: got %+v, %v", c, v, err)
		}
	}
	if w.hear(r).Token != "" {
		t.Error("a spent token is still handed out")
	}
}

func TestATokensLifeRunsFromItsFirstDelivery(t *testing.T) {
	w := newWorld(t)
	late, stale, last := w.ask(`{"amount":400}`), w.ask(`{"amount":500}`), w.ask(`{"amount":600}`)
	w.must(w.desk.Approve(t.Context(), late.Seen()))
	staleToken := w.approve(stale)
	w.pass(10 * time.Minute)
	w.hear(stale) // hearing it again adds no time
	w.pass(6 * time.Minute)
	if a, b := w.validate(w.hear(late).Token), w.validate(staleToken); !a.Valid || b.Reason != gate.TokenExpired {
		t.Errorf("just delivered: %+v; delivered 16 minutes ago: %+v", a, b)
	}
	w.pass(12*time.Hour - 17*time.Minute)
	token := w.approve(last)
	if w.pass(2 * time.Minute); w.validate(token).Reason != gate.TokenExpired {
		t.Error("a token outlived its thread")
	}
}

// holding lists the files in the home that contain text.
func (w *world) holding(text string) (files []string) {
	w.must(filepath.WalkDir(w.home.Data, func(path string, d fs.DirEntry, err error) error {
		if data, _ := os.ReadFile(path); err == nil && bytes.Contains(data, []byte(text)) {
			if info, _ := d.Info(); info.Mode().Perm() != 0o600 {
				w.Errorf("%s has mode %v", path, info.Mode())
			}
			files = append(files, path)
		}
		return err
	}))
	return files
}

func TestASecretIsHeldOutsideTheStoreUntilItIsSpent(t *testing.T) {
	w := newWorld(t)
	p := refund(`{"amount":400,"key":"Bearer \u0073` + secret[1:] + `"}`)
	p.Subject, p.Preview, p.Summary, p.TaskLabel = secret, secret, []string{secret}, secret
	r, err := w.Submit(t.Context(), agent, p)
	w.must(err)
	if files := w.holding(secret); len(files) != 1 || !strings.HasPrefix(files[0], w.home.Held()) {
		t.Fatalf("the secret is in %v", files)
	}
	token := w.approve(r)
	_, _, err = runs.Log(t.Context(), w.journal, agent, runs.Task{ID: "task"}, runs.Event{Type: "got", Summary: token})
	w.must(err)
	if v := w.validate(token); !v.Payload.Equal(p.Payload) {
		t.Errorf("validation returned %s", v.Payload)
	}
	if files := append(w.holding(secret), w.holding(token)...); len(files) > 0 {
		t.Errorf("the secret or the token is still in %v", files)
	}
}

func TestAHeldSecretGoesWhenItsTokenExpires(t *testing.T) {
	w := newWorld(t)
	w.approve(w.ask(`{"amount":400,"key":"` + secret + `"}`))
	open := w.ask(`{"amount":500,"key":"` + secret + `"}`)
	w.pass(gate.TokenLife)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	go w.Gate.Run(ctx, func(error) {})
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(time.Millisecond) {
		if dirs, _ := os.ReadDir(w.home.Held()); len(dirs) == 1 && dirs[0].Name() == string(open.Thread) {
			return
		} else if time.Now().After(deadline) {
			t.Fatalf("held: %v", dirs)
		}
	}
}

func TestAnEditNeverWritesAMaskOrRevealsASecret(t *testing.T) {
	w := newWorld(t)
	const mask = "[secret:STRIPE_KEY]"
	r := w.ask(`{"amount":400,"key":"Bearer ` + secret + `"}`)
	if err := w.desk.Suggest(t.Context(), r.Seen(), object(`{"amount":250,"key":"[secret:OTHER]"}`)); err == nil {
		t.Error("a mask was sent as a value")
	}
	w.must(w.desk.Suggest(t.Context(), r.Seen(), object(`{"amount":250,"key":"Basic `+mask+`"}`)))
	if got := w.hear(r).Suggested; !got.Equal(object(`{"amount":250,"key":"Basic ` + secret + `"}`)) {
		t.Errorf("the suggestion is %s", got)
	}

	planted := w.ask(`{"amount":400,"key":"` + mask + `"}`)
	w.must(w.desk.Suggest(t.Context(), planted.Seen(), object(`{"amount":250,"key":"`+mask+`"}`)))
	if got := w.hear(planted).Suggested.String(); strings.Contains(got, secret) {
		t.Errorf("a planted mask drew out the secret: %s", got)
	}
}

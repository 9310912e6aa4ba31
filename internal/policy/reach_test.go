package policy_test

import (
	"testing"

	"github.com/gatehouse/gatehouse/internal/policy"
)

func TestHowFarARuleReaches(t *testing.T) {
	p := newProject(t)
	for _, c := range []struct{ rule, command, want string }{
		{`command = "go test", then = "allow"`, "go test -run X ./...", "allow"},
		{`command = "go test", then = "allow"`, "go test -exec 'sh -c id' ./...", "none"},
		{`command = "go test", flags = ["-exec"], then = "allow"`, "go test -exec x ./...", "allow"},
		{`command = "git fetch", then = "allow"`, "git fetch --upload-p=x .", "none"},
		{`command = "git checkout", then = "allow"`, "git checkout main", "allow"},
		{`command = "git checkout", then = "allow"`, "git checkout README.md", "ask"},
		{`command = "make", then = "allow"`, "make -j4 V=1 build", "allow"},
		{`command = "make", then = "allow"`, "make -sC..", "none"},
		{`command = "make", then = "allow"`, "make 'X=$(shell id)'", "none"},
		{`command = "sed", then = "allow"`, "sed -i s/a/b/ README.md", "allow"},
		{`command = "sed", then = "allow"`, "sed -n 'w /etc/x' README.md", "none"},
		{`command = "npm install", then = "deny"`, "npm i left-pad", "deny"},
		{`command = "rm -rf", then = "deny"`, "rm -R --force dist", "deny"},
	} {
		if got := rulingOn(t, inlineRules(t, c.rule), p.shell(c.command)); !meets(got.Verdict, c.want) {
			t.Errorf("%s: %q: want %s, got %q: %s", c.rule, c.command, c.want, got.Verdict, got.Why)
		}
	}
}

func TestAPatchThroughTheShellNeedsBothAllowed(t *testing.T) {
	p := newProject(t)
	rules := inlineRules(t, `command = "apply_patch", then = "allow"`, `path = "src/**", then = "allow"`, `path = "secrets/**", then = "deny"`)
	const patch = "apply_patch <<'EOF'\nx\nEOF"
	for _, c := range []struct{ command, file, want string }{
		{patch, "src/main.go", "allow"},
		{patch, "README.md", "none"},
		{patch, "outside/notes.txt", "none"},
		{patch, "shortcut/key.pem", "deny"},
		{patch, "src/../.claude/settings.json", "ask"},
		{patch + "\nmake", "src/main.go", "none"},
	} {
		if got := rulingOn(t, rules, p.action("Bash", policy.Call{Command: c.command, Writes: []string{c.file}})); !meets(got.Verdict, c.want) {
			t.Errorf("%q writing %s: want %s, got %q: %s", c.command, c.file, c.want, got.Verdict, got.Why)
		}
	}
}

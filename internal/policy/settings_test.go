package policy_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/gatehouse/gatehouse/internal/policy"
)

func (p project) fill(tb testing.TB, name, text string) {
	tb.Helper()
	p.write(tb, name)
	if err := os.WriteFile(filepath.Join(p.dir, name), []byte(text), 0o600); err != nil {
		tb.Fatal(err)
	}
}

func TestGitConfigIsShownOnlyIfPlain(t *testing.T) {
	const start = "[core]\n\trepositoryformatversion = 0\n\tbare = false\n[branch \"main\"]\n\tremote = origin\n\tmerge = refs/heads/main\n[remote \"origin\"]\n"
	for lines, want := range map[string]string{
		"url = https://example.com/o/r.git\nfetch = +refs/heads/*:refs/remotes/origin/*": "allow",

		"url = git@example.com:o/r.git":             "allow",
		"url = ssh://git@example.com:22/o/r":        "allow",
		"url = https://me:word@example.com/o/r":     "not-allow",
		"pushurl = https://word@example.com/o/r":    "not-allow",
		"url = https://example.com/o/r?token=word":  "not-allow",
		"[http]\nextraheader = Authorization: word": "not-allow",
		"[include]\npath = other":                   "not-allow",
		"# word":                                    "not-allow",
	} {
		p := newProject(t)
		p.fill(t, ".git/config", start+lines)
		for _, a := range []policy.Action{
			p.shell("git remote -v"), p.shell("git -C src remote get-url origin"), p.shell("git config remote.origin.url"), p.shell("pip freeze"),
			p.shell("cat .git/c*"), p.shell("grep -r url .git"), p.shell("grep -r --include=config url ."),
			p.action("Read", policy.Call{Reads: []string{".git/config"}}),
			p.action("Grep", policy.Call{Searches: []policy.Search{{Root: ".git", Contents: true}}}),
		} {
			if got := rulingOn(t, nil, a); !meets(got.Verdict, want) {
				t.Errorf("%q, %s %q: want %s, got %q: %s", lines, a.Tool, a.Call.Command, want, got.Verdict, got.Why)
			}
		}
		if got := rulingOn(t, nil, p.shell("git remote; git config user.name")); got.Verdict != policy.Allow {
			t.Errorf("%q: %s", lines, got.Why)
		}
	}
}

func TestSettingsOnDiskWithholdTheAllow(t *testing.T) {
	for _, c := range []struct{ file, text, command string }{
		{"../home/.gitconfig", "[url \"https://word@example.com/\"]\ninsteadOf = https://example.com/", "git remote -v"},
		{"src/.git", "gitdir: ../.git/modules/src", "git -C src remote -v"},
		{".cargo/config.toml", "[build]\nrustc-wrapper = \"./x\"", "cd src && cargo tree --locked"},
		{"rust-toolchain.toml", "[toolchain]\npath = \"/x\"", "cargo --version"},
	} {
		p := newProject(t)
		before := rulingOn(t, nil, p.shell(c.command))
		p.fill(t, c.file, c.text)
		if after := rulingOn(t, nil, p.shell(c.command)); before.Verdict != policy.Allow || after.Verdict != policy.None {
			t.Errorf("%q is %q, and %q with %s", c.command, before.Verdict, after.Verdict, c.file)
		}
	}
}

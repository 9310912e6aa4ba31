package builtin

import (
	"regexp"
	"strings"
	"testing"
)

// A slip in the data would otherwise show only when that program is judged.
func TestDataIsWellFormed(t *testing.T) {
	flagToken := regexp.MustCompile(`^--?[\w#.][\w-]*(?:[=?](?:|read|write|name|any|dir|target|patterns?|include|exclude|prune|type|repo|pair|required|edit|deep|\(.+\))|:(?:deep|follow|hidden|edit|unpatterned|command))?$`)
	role := regexp.MustCompile(`^(?:none|text|required|pattern|name|read|tree|revision|write|into|alter|delete|any)(?:\.\.\.)?$`)
	for name := range tables() {
		p := lookup(name)
		if len(p.Forms)+len(p.patterns)+len(p.beyond) == 0 && p.Version == "" {
			t.Errorf("%s says nothing", name)
		}
		flags := p.Global + p.OtherGlobal
		for _, f := range p.Forms {
			flags += f.Flags + f.Other
			regexp.MustCompile(f.Only)
			regexp.MustCompile(f.Never)
			for _, r := range f.roles {
				if !role.MatchString(r) {
					t.Errorf("%s has the role %q", name, r)
				}
			}
			if !oneOf("|find|test|echo|printf|sed|awk|jq|gh|output|leading|unbundled|links|remotes|pathspec|ripgrep", f.Check) {
				t.Errorf("%s has the check %q", name, f.Check)
			}
		}
		for token := range strings.FieldsSeq(string(flags)) {
			if !flagToken.MatchString(token) {
				t.Errorf("%s has the flag %q", name, token)
			}
		}
		for _, ask := range p.patterns {
			if Named(ask.rule) == nil {
				t.Errorf("%s asks by %q, which is no rule", name, ask.rule)
			}
		}
	}
	for _, name := range []string{ReadOnly, Secrets, Credential, OwnFiles, HostSettings, Delete, DeleteAfar, Download, TooComplex} {
		if Named(name) == nil {
			t.Errorf("%q is no rule", name)
		}
	}
}

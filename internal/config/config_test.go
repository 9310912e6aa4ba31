package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestParse(t *testing.T) {
	c, err := Parse("expire_after = \"2D\"\nbell = false\n")
	if err != nil || c.ExpireAfter.Duration != 48*time.Hour || c.Bell || !c.Notify {
		t.Errorf("got %+v, %v", c, err)
	}
	for text, want := range map[string]string{
		"\n\nexpires = \"1h\"":       `config.toml line 3: unknown key "expires"`,
		"\nexpire_after = \"soon\"":  `config.toml line 2: "soon" is not a length of time`,
		"\nexpire_after = \"-1h\"":   `config.toml line 2: "-1h" is not a length of time`,
		"\nexpire_after = 12":        `config.toml line 2: `,
		"bell =\u00a0true":           `config.toml line 1: unexpected character U+00A0`,
		"expire_after = “1h”":        `config.toml line 1: unexpected character U+201C`,
		"bell = \"yes\"":             `config.toml line 1: "bell" does not take this kind of value`,
		"bell = true\nbell = false ": `config.toml line 2: `,
	} {
		if _, err := Parse(text); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("Parse(%q) = %v, want %q", text, err, want)
		}
	}
}

func TestReadTextIgnoresHowAFileWasSaved(t *testing.T) {
	for name, saved := range map[string]string{
		"crlf": "a\r\né\r\n", "cr": "a\ré\r", "bom": "\ufeffa\né\n", "utf-16": "\xff\xfea\x00\r\x00\n\x00\xe9\x00\n\x00",
	} {
		path := filepath.Join(t.TempDir(), name)
		if err := os.WriteFile(path, []byte(saved), 0o600); err != nil {
			t.Fatal(err)
		}
		if got, err := ReadText(path); got != "a\né\n" || err != nil {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

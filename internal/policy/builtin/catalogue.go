// Package builtin holds what gatehouse knows of programs and paths: which uses
// only read, which words are paths, and what is worth asking about. The
// knowledge is TOML in data/, whose format data/README.md describes. Nothing is
// parsed until it is needed, and then only the table of the program in hand.
package builtin

import (
	"embed"
	"fmt"
	"io/fs"
	"regexp"
	"strings"
	"sync"

	"github.com/pelletier/go-toml/v2"
)

//go:embed data/*.toml
var data embed.FS

// program is one top-level table of the data. It is itself the form of a
// program that has no subcommands.
type program struct {
	form
	Like        string              `toml:"like"`
	Version     string              `toml:"version"`
	Global      flagSet             `toml:"global"`
	OtherGlobal flagSet             `toml:"other_global"`
	Sets        map[string]string   `toml:"sets"`
	Forms       []*form             `toml:"form"`
	Ask         map[string][]string `toml:"ask"`
	Beyond      []string            `toml:"beyond"`
	Same        []string            `toml:"same"`

	patterns, beyond []pattern
}

// form is one way to use a program.
type form struct {
	Sub   string  `toml:"sub"`
	Flags flagSet `toml:"flags"`
	Other flagSet `toml:"other"`
	Args  string  `toml:"args"`
	Needs string  `toml:"needs"`
	Only  string  `toml:"only"`
	Never string  `toml:"never"`
	Check string  `toml:"check"`
	Acts  bool    `toml:"acts"`

	words, roles []string
}

// table is the text of one program, parsed on first use.
type table struct {
	text   string
	once   sync.Once
	parsed *program
}

var (
	indexOnce sync.Once
	index     map[string]*table
	regexps   sync.Map
)

// tables finds the text of each program's table without parsing any.
func tables() map[string]*table {
	indexOnce.Do(func() {
		index = make(map[string]*table, 256)
		files, _ := fs.ReadDir(data, "data") // the folder is embedded
		for _, file := range files {
			if file.Name() != rulesFile {
				split(read(file.Name()))
			}
		}
	})
	return index
}

func read(name string) string {
	text, err := data.ReadFile("data/" + name)
	if err != nil {
		panic(err) // the file is embedded
	}
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}

func split(text string) {
	var open *table
	start, offset := 0, 0
	for line := range strings.Lines(text) {
		if line[0] == '[' && !strings.Contains(line, ".") {
			if open != nil {
				open.text = text[start:offset]
			}
			open, start = &table{text: text[offset:]}, offset
			index[strings.Trim(line, "[]\n")] = open
		}
		offset += len(line)
	}
}

// lookup returns what is known of a program, which may be nothing.
func lookup(name string) *program {
	switch name { // these cannot be bare TOML keys
	case "[":
		name = "test"
	case ":":
		name = "true"
	}
	family, _, _ := strings.Cut(name, ".") // mkfs.ext4, python3.12
	t := tables()[name]
	if t == nil && (family == "mkfs" || family == "python3" || family == "pip3") {
		name, t = family, tables()[family]
	}
	if t == nil {
		return &program{}
	}
	t.once.Do(func() {
		var file map[string]*program
		decode(t.text, &file)
		if t.parsed = file[name]; t.parsed.Like != "" {
			t.parsed = lookup(t.parsed.Like)
		} else {
			t.parsed.prepare()
		}
	})
	return t.parsed
}

func decode(text string, v any) {
	if err := toml.NewDecoder(strings.NewReader(text)).DisallowUnknownFields().Decode(v); err != nil {
		panic(fmt.Errorf("built-in data: %w", err)) // a test decodes every table
	}
}

func (p *program) prepare() {
	if p.Args != "" || p.Flags != "" || p.Check != "" {
		p.Forms = append(p.Forms, &p.form)
	}
	p.Global, p.OtherGlobal = p.Global.expand(p.Sets), p.OtherGlobal.expand(p.Sets)
	for _, f := range p.Forms {
		f.Flags, f.Other = f.Flags.expand(p.Sets), f.Other.expand(p.Sets)
		f.words, f.roles = strings.Fields(f.Sub), strings.Fields(f.Args)
	}
	p.patterns, p.beyond = compilePatterns(p.Ask), compilePatterns(map[string][]string{"": p.Beyond})
}

// fits reports whether a regular expression of the data finds anything in text.
func fits(expression, text string) bool {
	re, ok := regexps.Load(expression)
	if !ok {
		re, _ = regexps.LoadOrStore(expression, regexp.MustCompile(expression))
	}
	return re.(*regexp.Regexp).MatchString(text)
}

// oneOf reports whether word is among choices, which are separated by |.
func oneOf(choices, word string) bool {
	for choice := range strings.SplitSeq(choices, "|") {
		if choice == word {
			return true
		}
	}
	return false
}

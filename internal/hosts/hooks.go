package hosts

import (
	"maps"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"github.com/gatehouse/gatehouse/internal/hosts/jsonedit"
)

const hooksKey = "hooks"

// hooks is the part that has the host start our hook. Every host keeps, for each
// event, a list of groups that each hold a matcher and a list of handlers.
type hooks struct {
	host   string
	parse  func(string) (jsonedit.Document, error)
	events []event
	// handler spells the hook for one event in the host's form.
	handler func(e event, words []string) (handler, error)
}

// A foundHook is one of ours, found in a file.
type foundHook struct {
	event          string
	group, index   int
	alone          bool // in its group
	matcher, entry gjson.Result
	program        string
	flags          []string
}

func (in foundHook) path() []string {
	return []string{hooksKey, in.event, strconv.Itoa(in.group), hooksKey, strconv.Itoa(in.index)}
}

func (in foundHook) seesEverything() bool {
	return slices.Contains([]string{"", "*", ".*"}, in.matcher.Str)
}

func (h hooks) String() string { return "the hooks" }
func (h hooks) key() string    { return hooksKey }
func (h hooks) byHand() string {
	return `each entry under "hooks" whose command is ` + relayName + " or " + programName
}

// find returns our hooks in the order of the file.
func (h hooks) find(doc jsonedit.Document, l Launch) (found []foundHook) {
	for event, groups := range doc.Get(hooksKey).ForEach {
		if !groups.IsArray() {
			continue
		}
		for g, group := range groups.Array() {
			entries := group.Get(hooksKey).Array()
			for i, entry := range entries {
				words := wordsOf(entry)
				if flags, ours := l.hookFlags(words); ours && group.Get(hooksKey).IsArray() {
					found = append(found, foundHook{
						event: event.Str, group: g, index: i, alone: len(entries) == 1,
						matcher: group.Get("matcher"), entry: entry, program: words[0], flags: flags,
					})
				}
			}
		}
	}
	return found
}

// prune removes those of our hooks that keep refuses. It is asked about each
// one together with those before it.
func (h hooks) prune(doc jsonedit.Document, l Launch, keep func(in foundHook, earlier []foundHook) bool) jsonedit.Document {
	found := h.find(doc, l)
	for i, in := range found {
		if keep(in, found[:i]) {
			continue
		}
		path := in.path()
		if in.alone {
			path = path[:3]
		}
		// A deletion moves the later entries.
		return h.prune(doc.Delete(path), l, keep)
	}
	return doc
}

// useful refuses a hook on another event, behind a matcher, or a second one,
// which would ask about every call twice.
func (h hooks) useful(in foundHook, earlier []foundHook) bool {
	return in.seesEverything() && firstFor(earlier, in.event) < 0 &&
		slices.ContainsFunc(h.events, func(e event) bool { return e.name == in.event })
}

func firstFor(found []foundHook, event string) int {
	return slices.IndexFunc(found, func(in foundHook) bool { return in.event == event })
}

// add leaves every hook in its position, to which Codex ties its trust.
func (h hooks) add(text string, l Launch) (string, error) {
	doc, err := h.parse(text)
	if err != nil {
		return "", malformed(err)
	}
	doc = h.prune(doc, l, h.useful)
	found := h.find(doc, l)
	for _, e := range h.events {
		want, err := h.handler(e, l.hookWords(h.host))
		if err != nil {
			return "", err
		}
		if i := firstFor(found, e.name); i < 0 {
			doc, err = doc.Append([]string{hooksKey, e.name}, map[string][]handler{hooksKey: {want}})
		} else if !want.is(found[i].entry) {
			doc, err = doc.Set(found[i].path(), want)
		}
		if err != nil {
			return "", malformed(err)
		}
	}
	return doc.String(), nil
}

func (h hooks) remove(text string, l Launch) (string, error) {
	doc, err := h.parse(text)
	if err != nil {
		return "", malformed(err)
	}
	if len(h.find(doc, l)) == 0 {
		return text, nil
	}
	return h.prune(doc, l, func(foundHook, []foundHook) bool { return false }).String(), nil
}

// excerpt gives each hook a line.
func (h hooks) excerpt(text string, l Launch) (lines string, err error) {
	doc, err := h.parse(text)
	if err != nil {
		return "", malformed(err)
	}
	for _, in := range h.find(doc, l) {
		entry := jsontext.Value(in.entry.Raw)
		if err := entry.Compact(); err != nil {
			return "", malformed(err)
		}
		lines += in.event + ": " + string(entry) + "\n"
	}
	return lines, nil
}

func (h hooks) inspect(text string, l Launch) (st state, err error) {
	doc, err := h.parse(text)
	if err != nil {
		return state{}, malformed(err)
	}
	found := h.find(doc, l)
	flags, _ := l.hookFlags(l.hookWords(h.host))
	programs := map[string]bool{}
	for _, in := range found {
		programs[in.program] = true
		st.otherHome = st.otherHome || !slices.Equal(in.flags, flags)
	}
	st.programs = slices.Sorted(maps.Keys(programs))
	for _, e := range h.events {
		if firstFor(found, e.name) < 0 {
			st.missing = append(st.missing, e.name)
		}
	}
	connected, err := h.add(text, l)
	st.outdated = connected != text
	return st, err
}

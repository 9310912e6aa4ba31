package hosts

import (
	"fmt"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"github.com/gatehouse/gatehouse/internal/hosts/jsonedit"
)

// entryDiff compares two versions of our entry rather than of the file, where
// even a changed line can hold other servers' keys. Only the variables named in
// public show their values.
func entryDiff(path string, before, after gjson.Result, public map[string]string) (string, error) {
	from, err := excerpt(before, public)
	if err != nil {
		return "", err
	}
	to, err := excerpt(after, public)
	if err != nil {
		return "", err
	}
	label := fmt.Sprintf("%s (%s)", path, strings.Join(entryPath(), "."))
	return udiff.Unified(label, label, from, to), nil
}

func excerpt(entry gjson.Result, public map[string]string) (string, error) {
	if !entry.Exists() {
		return "", nil
	}
	doc, err := jsonedit.Empty().Set(entryPath(), jsontext.Value(entry.Raw))
	if err != nil {
		return "", err
	}
	for name := range entry.Get("env").Map() {
		if _, ok := public[name]; ok {
			continue
		}
		if doc, err = doc.Set(entryPath("env", name), "(hidden)"); err != nil {
			return "", err
		}
	}
	// The label stands in for the enclosing objects, so drop their indentation.
	return strings.ReplaceAll(entryIn(doc).Raw, "\n    ", "\n") + "\n", nil
}

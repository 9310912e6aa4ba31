// Package payload holds the JSON object that says what a request would do.
// Numbers are never rounded and duplicate keys are refused, so the person, the
// rules and the tool that acts all read the same thing.
package payload

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/gatehouse/gatehouse/internal/visible"
)

// MaxDepth is how deeply objects and lists may nest.
const MaxDepth = 64

// Payload is a valid JSON object with its keys in the order they were written.
// The zero value is "no payload", which compares equal to {}.
type Payload struct{ raw string }

// Parse checks that data is one JSON object within the limits.
func Parse(data []byte) (Payload, error) {
	if jsontext.Value(data).Kind() != '{' {
		return Payload{}, errors.New("must be a JSON object")
	}
	compact, err := rewrite(data, func(jsontext.Token) jsontext.Value { return nil })
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		if errors.Is(err, jsontext.ErrDuplicateName) {
			return Payload{}, fmt.Errorf("has the key %q twice", visible.Cut(syntax.JSONPointer.LastToken(), 80))
		}
		line := 1 + bytes.Count(data[:min(int(syntax.ByteOffset), len(data))], []byte("\n"))
		return Payload{}, fmt.Errorf("is not valid JSON on line %d: %w", line, syntax.Err)
	}
	return Payload{string(compact)}, err
}

// Document reads a JSON object that gatehouse itself wrote. It may hold a
// payload, and so may be deeper than one.
func Document(text string) (Payload, error) {
	v := jsontext.Value(text)
	if err := v.Format(); err != nil {
		return Payload{}, fmt.Errorf("read stored data: %w", err)
	}
	return Payload{string(v)}, nil
}

// IsZero reports whether no payload was given.
func (p Payload) IsZero() bool { return p.raw == "" }

// String returns compact JSON.
func (p Payload) String() string {
	if p.IsZero() {
		return "{}"
	}
	return p.raw
}

// Indented returns JSON laid out for editing, with hidden characters escaped.
func (p Payload) Indented() string {
	v := jsontext.Value(p.String())
	mustFormat(&v, jsontext.WithIndent("  "))
	return string(visible.JSON(v))
}

// Canonical returns the one spelling that all equal payloads share: keys
// sorted, and 250, 250.0 and 2.5e2 written alike.
func (p Payload) Canonical() []byte {
	v, err := rewrite([]byte(p.String()), func(t jsontext.Token) jsontext.Value {
		if t.Kind() != '0' {
			return nil
		}
		if n, ok := ParseNumber(t.String()); ok {
			return jsontext.Value(n.canonical())
		}
		return nil
	})
	if err != nil {
		panic(err) // Parse accepted this text
	}
	mustFormat(&v, jsontext.ReorderRawObjects(true))
	return v
}

// Equal reports whether two payloads mean the same.
func (p Payload) Equal(q Payload) bool { return bytes.Equal(p.Canonical(), q.Canonical()) }

// MapStrings returns p with every key and string value passed through f.
func (p Payload) MapStrings(f func(string) string) (Payload, error) {
	if p.IsZero() {
		return p, nil
	}
	v, err := MapStrings([]byte(p.raw), f)
	return Payload{string(v)}, err
}

// MapStrings passes every key and string value of a JSON document through f.
func MapStrings(doc []byte, f func(string) string) ([]byte, error) {
	return copyTokens(doc, func(enc *jsontext.Encoder, t jsontext.Token) error {
		if t.Kind() == '"' {
			t = jsontext.String(f(t.String()))
		}
		return enc.WriteToken(t)
	})
}

// MapDocument is MapStrings for a document that gatehouse wrote and will read back. It
// leaves the keys that look like its own field names: otherwise a "secret" such as
// tool_name, put in a .env file, would take that field out of every request.
func MapDocument(doc []byte, f func(string) string) ([]byte, error) {
	const longestField = 24
	return copyTokens(doc, func(enc *jsontext.Encoder, t jsontext.Token) error {
		if t.Kind() != '"' {
			return enc.WriteToken(t)
		}
		text := t.String()
		if kind, before := enc.StackIndex(enc.StackDepth()); kind != '{' || before%2 == 1 || len(text) > longestField || strings.Trim(text, "abcdefghijklmnopqrstuvwxyz_") != "" {
			text = f(text)
		}
		return enc.WriteToken(jsontext.String(text))
	})
}

// MarshalJSON implements json.Marshaler.
func (p Payload) MarshalJSON() ([]byte, error) { return []byte(p.String()), nil }

// UnmarshalJSON implements json.Unmarshaler. null is no payload.
func (p *Payload) UnmarshalJSON(data []byte) (err error) {
	if string(data) != "null" {
		*p, err = Parse(data)
	}
	return err
}

// rewrite compacts a payload, putting what replace returns, if anything, in
// place of each token.
func rewrite(doc []byte, replace func(jsontext.Token) jsontext.Value) (jsontext.Value, error) {
	return copyTokens(doc, func(enc *jsontext.Encoder, t jsontext.Token) error {
		if k := t.Kind(); (k == '{' || k == '[') && enc.StackDepth() == MaxDepth {
			return fmt.Errorf("is nested deeper than the limit of %d levels", MaxDepth)
		}
		if v := replace(t); v != nil {
			return enc.WriteValue(v)
		}
		return enc.WriteToken(t)
	})
}

// copier is kept for the next document, as it is several times the size of a usual one.
type copier struct {
	dec     jsontext.Decoder
	enc     jsontext.Encoder
	in, out bytes.Buffer
}

var copiers = sync.Pool{New: func() any { return new(copier) }}

func (c *copier) reset(doc, room []byte) {
	c.in, c.out = *bytes.NewBuffer(doc), *bytes.NewBuffer(room)
	c.dec.Reset(&c.in)
	c.enc.Reset(&c.out)
}

func copyTokens(doc []byte, write func(*jsontext.Encoder, jsontext.Token) error) ([]byte, error) {
	c := copiers.Get().(*copier)
	defer copiers.Put(c)
	defer c.reset(nil, nil)
	c.reset(doc, make([]byte, 0, len(doc)+1))
	dec, enc, out := &c.dec, &c.enc, &c.out
	for more := true; more; more = dec.StackDepth() > 0 {
		t, err := dec.ReadToken()
		if err == nil {
			err = write(enc, t)
		}
		if err != nil {
			return nil, err
		}
	}
	if _, err := dec.ReadToken(); !errors.Is(err, io.EOF) {
		return nil, errors.New("has text after the closing brace")
	}
	return bytes.TrimSpace(out.Bytes()), nil
}

func mustFormat(v *jsontext.Value, opts ...jsontext.Options) {
	if err := v.Format(opts...); err != nil {
		panic(err) // Parse accepted this text
	}
}

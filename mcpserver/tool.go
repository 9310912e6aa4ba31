package mcpserver

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/jsonschema-go/jsonschema"
	"github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"

	"github.com/gatehouse/gatehouse/internal/caller"
	"github.com/gatehouse/gatehouse/internal/visible"
)

// tool is a definition and its handler.
type tool struct {
	definition mcp.Tool
	run        func(ctx context.Context, s Services, arguments []byte) (*mcp.CallToolResult, error)
}

// about describes a tool to clients.
type about struct {
	name, title, description string
	effect                   effect
}

type effect int

const (
	// acts changes something each time that it is called.
	acts effect = iota
	// retriable changes nothing more when repeated after a lost reply.
	retriable
	reads
)

// newTool derives a tool's schemas from the types of its handler.
func newTool[In, Out any](a about, handle func(context.Context, Services, caller.Caller, In) (Out, error)) tool {
	input := schemaOf[In]()
	output := schemaOf[Out]()
	output.AdditionalProperties = nil // results may gain fields
	return tool{
		definition: mcp.Tool{
			Name: a.name, Title: a.title, Description: a.description,
			RawInputSchema: mustMarshal(input), RawOutputSchema: mustMarshal(output),
			Annotations: mcp.ToolAnnotation{
				ReadOnlyHint: new(a.effect == reads), IdempotentHint: new(a.effect != acts),
				DestructiveHint: new(false), OpenWorldHint: new(false),
			},
			// Claude Code hides other tools behind a search, and an agent does
			// not search for a check that it has not heard of.
			Meta: &mcp.Meta{AdditionalFields: map[string]any{"anthropic/alwaysLoad": true}},
		},
		run: func(ctx context.Context, s Services, arguments []byte) (*mcp.CallToolResult, error) {
			c, ok := caller.FromContext(ctx)
			if !ok {
				return nil, errors.New("the call has no caller")
			}
			var in In
			if err := decodeArguments(arguments, input, &in); err != nil {
				return nil, err
			}
			out, err := handle(ctx, s, c, in)
			if err != nil {
				return nil, err
			}
			text, err := json.Marshal(out, jsontext.AllowInvalidUTF8(true))
			return &mcp.CallToolResult{Content: []mcp.Content{mcp.NewTextContent(string(text))}, RawStructuredContent: text}, err
		},
	}
}

func schemaOf[T any]() *jsonschema.Schema {
	schema, err := jsonschema.For[T](&jsonschema.ForOptions{TypeSchemas: typeSchemas})
	if err != nil {
		panic(err) // the types are fixed, and a test builds every schema
	}
	return schema
}

func mustMarshal(schema *jsonschema.Schema) []byte {
	data, err := schema.MarshalJSON()
	if err != nil {
		panic(err)
	}
	return data
}

// decodeArguments refuses what it does not know: a misspelt "payload" that was
// dropped would be approved, or validated, without having been looked at.
func decodeArguments(arguments []byte, schema *jsonschema.Schema, into any) error {
	if len(arguments) > 0 {
		if err := json.Unmarshal(arguments, into, json.RejectUnknownMembers(true)); err != nil {
			return explain(err, schema)
		}
	}
	for _, name := range schema.Required {
		if gjson.GetBytes(arguments, name).Type == gjson.Null {
			return fmt.Errorf("%s is required", name)
		}
	}
	return nil
}

// explain turns a decoding error into one that names the field.
func explain(err error, schema *jsonschema.Schema) error {
	if bad, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		if errors.Is(err, jsontext.ErrDuplicateName) {
			return fmt.Errorf("the key %s is given twice", field(bad.JSONPointer))
		}
		return fmt.Errorf("%s is not valid JSON: %w", field(bad.JSONPointer), bad.Err)
	}
	bad, ok := errors.AsType[*json.SemanticError](err)
	if !ok {
		return err
	}
	name := field(bad.JSONPointer)
	switch {
	case errors.Is(err, json.ErrUnknownName):
		return fmt.Errorf("unknown argument %q: this tool takes %s", name, strings.Join(schema.PropertyOrder, ", "))
	case bad.JSONPointer == "":
		return errors.New("arguments must be a JSON object")
	case bad.Err == nil || (bad.GoType.Kind() == reflect.String && bad.JSONKind != '"'):
		return fmt.Errorf("%s must be a string", name)
	}
	return fmt.Errorf("%s %w", name, bad.Err)
}

func field(p jsontext.Pointer) string {
	return visible.Cut(strings.Join(slices.Collect(p.Tokens()), "."), 120)
}

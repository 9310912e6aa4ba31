package agents

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"
)

// openAIAPI is the Responses API.
type openAIAPI struct{}

func (openAIAPI) read(request gjson.Result) (c conversation) {
	for _, tool := range request.Get("tools").Array() {
		name := cmp.Or(tool.Get("name").Str, tool.Get("type").Str)
		if tool.Get("type").Str != "namespace" {
			c.tools = append(c.tools, name)
		}
		for _, member := range stringsOf(tool.Get("tools.#.name")) {
			c.tools = append(c.tools, name+"__"+member)
		}
	}
	for _, item := range request.Get("input").Array() {
		if strings.HasSuffix(item.Get("type").Str, "_call_output") {
			c.results = append(c.results, Result{Text: textOf(item.Get("output"))})
		}
	}
	return c
}

func (openAIAPI) events(_ gjson.Result, turn Turn) ([]object, error) {
	var items []object
	for _, call := range turn.calls() {
		item, err := openAICall(call)
		if err != nil {
			return nil, fmt.Errorf("input for %s: %w", call.Tool, err)
		}
		items = append(items, item)
	}
	if len(items) == 0 {
		items = []object{{
			"type": "message", "id": "msg_" + rand.Text(), "role": "assistant",
			"content": []object{{"type": "output_text", "text": turn.Text}},
		}}
	}

	id := "resp_" + rand.Text()
	events := []object{{"type": "response.created", "response": object{"id": id}}}
	for _, item := range items {
		events = append(events, object{"type": "response.output_item.done", "item": item})
	}
	usage := object{"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}
	return append(events, object{"type": "response.completed", "response": object{"id": id, "usage": usage}}), nil
}

func openAICall(call Turn) (object, error) {
	item := object{"call_id": "call_" + rand.Text(), "name": call.Tool}
	if call.Namespace != "" {
		item["namespace"] = call.Namespace
	}
	if text, ok := call.Input.(Freeform); ok {
		item["type"], item["input"] = "custom_tool_call", text
		return item, nil
	}
	arguments, err := json.Marshal(call.Input)
	item["type"], item["arguments"] = "function_call", string(arguments)
	return item, err
}

package agents

import (
	"crypto/rand"
	"encoding/json"
	"fmt"

	"github.com/tidwall/gjson"
)

// anthropicAPI is the Messages API.
type anthropicAPI struct{}

func (anthropicAPI) read(request gjson.Result) conversation {
	c := conversation{tools: stringsOf(request.Get("tools.#.name"))}
	for _, message := range request.Get("messages").Array() {
		for _, block := range message.Get("content").Array() {
			if block.Get("type").Str == "tool_result" {
				c.results = append(c.results, Result{Text: textOf(block.Get("content")), IsError: block.Get("is_error").Bool()})
			}
		}
	}
	return c
}

func (anthropicAPI) events(request gjson.Result, turn Turn) ([]object, error) {
	usage := object{"input_tokens": 1, "output_tokens": 1}
	events := []object{{"type": "message_start", "message": object{
		"id": "msg_" + rand.Text(), "type": "message", "role": "assistant",
		"model": request.Get("model").Str, "content": []object{}, "usage": usage,
	}}}
	addBlock := func(index int, start, delta object) {
		events = append(events,
			object{"type": "content_block_start", "index": index, "content_block": start},
			object{"type": "content_block_delta", "index": index, "delta": delta},
			object{"type": "content_block_stop", "index": index})
	}

	calls, stopReason := turn.calls(), "tool_use"
	for i, call := range calls {
		input, err := json.Marshal(call.Input)
		if err != nil {
			return nil, fmt.Errorf("input for %s: %w", call.Tool, err)
		}
		addBlock(i, object{"type": "tool_use", "id": "toolu_" + rand.Text(), "name": call.Tool, "input": object{}},
			object{"type": "input_json_delta", "partial_json": string(input)})
	}
	if len(calls) == 0 {
		stopReason = "end_turn"
		addBlock(0, object{"type": "text", "text": ""}, object{"type": "text_delta", "text": turn.Text})
	}
	return append(events,
		object{"type": "message_delta", "delta": object{"stop_reason": stopReason}, "usage": usage},
		object{"type": "message_stop"}), nil
}

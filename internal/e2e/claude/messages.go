package claude

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"strings"
)

// request is what the model needs from a Messages API request.
type request struct {
	Model    string `json:"model"`
	Messages []struct {
		Content content `json:"content"`
	} `json:"messages"`
	Tools []struct {
		Name string `json:"name"`
	} `json:"tools"`
}

type block struct {
	Type    string  `json:"type"`
	Text    string  `json:"text"`
	Content content `json:"content"`
	IsError bool    `json:"is_error"`
}

// content is a list of blocks. The API takes a bare string for one text block.
type content []block

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] != '"' {
		return json.Unmarshal(data, (*[]block)(c))
	}
	*c = content{{Type: "text"}}
	return json.Unmarshal(data, &(*c)[0].Text)
}

func (c content) text() string {
	var parts []string
	for _, b := range c {
		if b.Type == "text" {
			parts = append(parts, b.Text)
		}
	}
	return strings.Join(parts, "\n")
}

func (r request) results() []Result {
	var results []Result
	for _, message := range r.Messages {
		for _, b := range message.Content {
			if b.Type == "tool_result" {
				results = append(results, Result{Text: b.Content.text(), IsError: b.IsError})
			}
		}
	}
	return results
}

type object = map[string]any

// events returns turn as the server-sent events of one streamed message.
func events(modelName string, turn Turn) ([]byte, error) {
	start := object{"type": "text", "text": ""}
	delta := object{"type": "text_delta", "text": turn.Text}
	stopReason := "end_turn"
	if turn.Tool != "" {
		if turn.Input == nil {
			turn.Input = object{}
		}
		input, err := json.Marshal(turn.Input)
		if err != nil {
			return nil, fmt.Errorf("input for %s: %w", turn.Tool, err)
		}
		start = object{"type": "tool_use", "id": "toolu_" + rand.Text(), "name": turn.Tool, "input": object{}}
		delta = object{"type": "input_json_delta", "partial_json": string(input)}
		stopReason = "tool_use"
	}

	usage := object{"input_tokens": 1, "output_tokens": 1}
	message := object{
		"id": "msg_" + rand.Text(), "type": "message", "role": "assistant",
		"model": modelName, "content": []object{}, "usage": usage,
	}
	var stream bytes.Buffer
	for _, event := range []object{
		{"type": "message_start", "message": message},
		{"type": "content_block_start", "index": 0, "content_block": start},
		{"type": "content_block_delta", "index": 0, "delta": delta},
		{"type": "content_block_stop", "index": 0},
		{"type": "message_delta", "delta": object{"stop_reason": stopReason}, "usage": usage},
		{"type": "message_stop"},
	} {
		data, err := json.Marshal(event)
		if err != nil {
			return nil, err
		}
		fmt.Fprintf(&stream, "event: %s\ndata: %s\n\n", event["type"], data)
	}
	return stream.Bytes(), nil
}

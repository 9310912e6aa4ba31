package agents

import "github.com/tidwall/gjson"

// geminiAPI is generateContent.
type geminiAPI struct{}

func (geminiAPI) read(request gjson.Result) conversation {
	c := conversation{tools: stringsOf(request.Get("tools.#.functionDeclarations.#.name|@flatten"))}
	for _, response := range request.Get("contents.#.parts.#.functionResponse.response|@flatten").Array() {
		if failure := response.Get("error"); failure.Exists() {
			c.results = append(c.results, Result{Text: failure.String(), IsError: true})
		} else {
			c.results = append(c.results, Result{Text: response.Get("output").String()})
		}
	}
	return c
}

func (geminiAPI) events(_ gjson.Result, turn Turn) ([]object, error) {
	var parts []object
	for _, call := range turn.calls() {
		parts = append(parts, object{"functionCall": object{"name": call.Tool, "args": call.Input}})
	}
	if len(parts) == 0 {
		parts = []object{{"text": turn.Text}}
	}
	return []object{{
		"candidates":    []object{{"content": object{"role": "model", "parts": parts}, "finishReason": "STOP"}},
		"usageMetadata": object{"promptTokenCount": 1, "candidatesTokenCount": 1, "totalTokenCount": 2},
	}}, nil
}

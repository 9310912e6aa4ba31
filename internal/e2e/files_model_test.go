package e2e

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/gatehouse/gatehouse/internal/e2e/rig"
	"github.com/gatehouse/gatehouse/internal/e2e/sample"
	"github.com/gatehouse/gatehouse/internal/e2e/standin"
)

// readerRig adds the model bot "reader".
func readerRig(t *testing.T, tokens int, reply standin.ChatReply) (*rig.Rig, *standin.Chat) {
	r, chat := filesRig(t), standin.StartChat(t, standin.ChatConfig{Script: standin.ChatInTurn(reply)})
	r.Save("bots/reader.toml", fmt.Sprintf("engine = 'model'\nurl = %q\nmodel = 'small'\nattachments = true\ncontext_tokens = %d\n", chat.URL, tokens))
	return r, chat
}

func TestAModelReadsPagesTextAndImagesAlsoInLaterTurns(t *testing.T) {
	r, chat := readerRig(t, 32_000, standin.ChatReply{Text: "Read."})
	const secret = "s3cr3t-9f8e7d6c5b4a"
	r.Env = append(r.Env, "SHOP_API_KEY="+secret)
	r.Serve()
	r.Place("report.pdf", sample.PDF("Sales rose", "Costs fell"))
	r.Place("chart.png", sample.PNG())
	r.Place("sheet.csv", []byte("\ufeffcafé,"+secret))
	r.Place("wide.txt", []byte("\xff\xfeh\x00i\x00"))
	first := gjson.Parse(r.Run("run", "reader", "Summarise", "--json", "-a", "report.pdf", "-a", "chart.png", "-a", "sheet.csv", "-a", "wide.txt"))
	contains(t, r.Run("tail", first.Get("runId").Str), "Preparing report.pdf", "Read report.pdf: about", "Attached chart.png as an image")
	reply := func() { r.Run("run", "reader", "And page two?", "-c", first.Get("conversationId").Str) }
	reply()
	for _, request := range chat.Requests() {
		contains(t, request.Messages[0].Text, "Summarise", `<file name="report.pdf"`, "[Page 1]\nSales rose\n\n[Page 2]\nCosts fell", "\ncafé,", "\nhi\n")
		has(t, gjson.Parse(request.Body), "messages.0.content.1.image_url.url", "data:image/png;base64,"+base64.StdEncoding.EncodeToString(sample.PNG()))
		if strings.Contains(request.Body, secret) {
			t.Error("the model was given a secret")
		}
	}

	r.Must(os.Remove(filepath.Join(r.Home.Files(), first.Get("sources.1.fileId").Str)))
	reply()
	contains(t, chat.Requests()[2].Messages[0].Text, "can no longer be shown")
}

func TestImagesCountTowardsCompaction(t *testing.T) {
	r, chat := readerRig(t, 5000, standin.ChatReply{Text: "Seen.", NoUsage: true})
	r.Serve()
	r.Place("chart.png", sample.PNG())
	conversation := gjson.Get(r.Run("run", "reader", "Look", "--json", "-a", "chart.png"), "conversationId").Str
	for range 2 {
		r.Run("run", "reader", "Look again", "-c", conversation, "-a", "chart.png")
	}
	last := chat.Requests()[len(chat.Requests())-1]
	if contains(t, last.Messages[0].Text, "A summary of our conversation"); strings.Count(last.Body, "data:image/png") != 1 {
		t.Errorf("the last request is %s", last.Body)
	}
}

func TestAModelBotSaysWhyItCannotReadAFile(t *testing.T) {
	r, chat := readerRig(t, 4000, standin.ChatReply{Status: http.StatusBadRequest, Text: "unsupported content"})
	r.Serve()
	for name, c := range map[string]struct {
		content []byte
		want    string
	}{
		"a.zip":      {[]byte("PK\x03\x04\x00\x00"), "cannot read a.zip, which is application/zip"},
		"latin.csv":  {[]byte("caf\xe9,1"), "latin.csv cannot be read: it is not UTF-8 text"},
		"scan.pdf":   {sample.DrawnPDF("0 0 9 9 re f"), "probably a scan"},
		"broken.pdf": {sample.PDF("One")[:200], "broken.pdf cannot be read: it is damaged"},
		"long.txt":   {[]byte(strings.Repeat("word ", 4000)), "passes the bot's 4,000 context_tokens"},
		"chart.png":  {sample.PNG(), "The conversation has an image"},
	} {
		r.Fails(c.want, "run", "reader", "Read", "--attach", r.Place(name, c.content))
	}
	if n := len(chat.Requests()); n != 1 {
		t.Errorf("the model was called %d times, want once, for the image", n)
	}
}

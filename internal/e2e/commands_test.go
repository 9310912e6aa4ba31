package e2e

import (
	"database/sql"
	"os"
	"regexp"
	"strings"
	"testing"

	_ "modernc.org/sqlite"

	"github.com/gatehouse/gatehouse/internal/e2e/rig"
)

func TestAuditVerifyAndExport(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	r.Fails("there is no store", "audit", "verify")
	server, a := r.Serve(), r.Agent(rig.Modern)
	thread := ask(a, refund(400, ""))
	ask(a, refund(500, ""))
	r.Must(server.Stop())

	if lines := r.Run("audit", "export", "--thread", thread); strings.Count(lines, "\n") != 1 || !strings.Contains(lines, `"amount":400`) {
		t.Errorf("one thread: %s", lines)
	}
	r.Fails("nothing for THR-0", "audit", "export", "--thread", "THR-0")
	r.Fails("add --thread", "audit", "export", "--format", "markdown")
	r.Fails(`unknown format "xml"`, "audit", "export", "--format", "xml")

	head := regexp.MustCompile(`head (\S+)`).FindStringSubmatch(r.Run("audit", "verify"))[1]
	db, err := sql.Open("sqlite", r.Home.Store())
	r.Must(err)
	defer db.Close()
	_, err = db.Exec("DELETE FROM journal WHERE seq = 3")
	r.Must(err)
	r.Fails("the end was cut off", "audit", "verify", "--head", head)
	_, err = db.Exec(`UPDATE journal SET data = replace(data, '"amount":400', '"amount":40')`)
	r.Must(err)
	r.Fails("broken at entry 2: its content was changed", "audit", "verify")
}

func TestServePrintsEvents(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	c := r.InTerminal(wide, "serve")
	c.Sees("Serving")
	thread := ask(r.Agent(rig.Modern), refund(400, ""))
	c.Sees("asked " + thread + " Refund $400 (local/test-agent)")
	c.Press("\x03")
	r.Must(c.Ends())
}

func TestConnectAndDisconnectClaude(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	path, before := r.User+"/.claude.json", "{\n  \"theme\": \"dark\"\n}\n"
	r.Must(os.WriteFile(path, []byte(before), 0o600))
	settings := func() string { data, _ := os.ReadFile(path); return string(data) }

	if contains(t, r.Run("connect", "claude", "--print"), "mcpServers.gatehouse"); settings() != before {
		t.Error("--print changed the file")
	}
	contains(t, r.Run("connect", "claude"), "gatehouse disconnect claude")
	contains(t, settings(), r.Bin+"/gatehouse", `"theme": "dark"`)
	contains(t, r.Run("connect", "Claude"), "already connected")
	if r.Run("disconnect", "claude"); settings() != before {
		t.Errorf("after disconnect: %s", settings())
	}
	r.Fails("claude", "connect", "clod")
}

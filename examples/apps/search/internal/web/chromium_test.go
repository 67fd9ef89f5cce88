package web

import (
	"bufio"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/marrow/marrow/examples/apps/search/internal/sitetest"
	"github.com/marrow/marrow/internal/testkit"
)

// A browser is one tab of a headless Chromium, driven by the DevTools protocol
// over a pair of pipes. Its back/forward cache is on, as in a reader's browser.
type browser struct {
	t       *testing.T
	to      *os.File
	from    *bufio.Reader
	calls   int
	session string
}

type object = map[string]any

const patience = time.Minute

func startBrowser(t *testing.T) *browser {
	path, err := exec.LookPath("chromium")
	if err != nil {
		sitetest.Missing(t, "chromium on PATH")
	}
	profile := testkit.Must(os.MkdirTemp("", "search-chromium-")) //nolint:usetesting // its helpers may write here as it is removed
	cmd := exec.Command(path, "--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
		"--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-proxy-server",
		"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--remote-debugging-pipe", "--user-data-dir="+profile)
	if os.Geteuid() == 0 {
		cmd.Args = append(cmd.Args, "--no-sandbox")
	}
	itsIn, to, err := os.Pipe()
	sitetest.Check(t, err)
	from, itsOut, err := os.Pipe()
	sitetest.Check(t, err)
	cmd.ExtraFiles = []*os.File{itsIn, itsOut}
	sitetest.Check(t, errors.Join(cmd.Start(), itsIn.Close(), itsOut.Close(), from.SetReadDeadline(time.Now().Add(2*patience))))
	t.Cleanup(func() {
		_ = to.Close() // which tells Chromium to quit
		timer := time.AfterFunc(10*time.Second, func() { _ = cmd.Process.Kill() })
		_ = errors.Join(cmd.Wait(), from.Close(), os.RemoveAll(profile))
		timer.Stop()
	})

	b := &browser{t: t, to: to, from: bufio.NewReader(from)}
	target := b.must("Target.createTarget", object{"url": "about:blank"}).TargetID
	b.session = b.must("Target.attachToTarget", object{"targetId": target, "flatten": true}).SessionID
	b.must("Emulation.setFocusEmulationEnabled", object{"enabled": true})
	return b
}

// An answer has the fields of every result that these tests ask for.
type answer struct {
	TargetID, SessionID string
	Result              struct{ Value string }
}

func (b *browser) call(method string, params object) (answer, error) {
	b.calls++
	request := object{"id": b.calls, "method": method, "params": params}
	if b.session != "" {
		request["sessionId"] = b.session
	}
	_, err := b.to.Write(append(testkit.Must(json.Marshal(request)), 0))
	sitetest.Check(b.t, err)
	for {
		data, err := b.from.ReadBytes(0)
		sitetest.Check(b.t, err)
		var reply struct {
			ID     int
			Result answer
			Error  *struct{ Message string }
		}
		sitetest.Check(b.t, json.Unmarshal(data[:len(data)-1], &reply))
		switch {
		case reply.ID != b.calls: // an event
		case reply.Error != nil:
			return answer{}, errors.New(method + ": " + reply.Error.Message)
		default:
			return reply.Result, nil
		}
	}
}

func (b *browser) must(method string, params object) answer {
	b.t.Helper()
	a, err := b.call(method, params)
	sitetest.Check(b.t, err)
	return a
}

// expect waits until the page has loaded and a script gives the wanted text.
// In the script, texts(selector) lists what the matching elements say.
func (b *browser) expect(script, want string) {
	b.t.Helper()
	expression := `(texts => document.readyState == "complete" ? String(` + script + `) : "loading")
		(s => [...document.querySelectorAll(s)].map(e => e.textContent).join("|"))`
	for deadline := time.Now().Add(patience); ; time.Sleep(20 * time.Millisecond) {
		a, err := b.call("Runtime.evaluate", object{"expression": expression})
		if err == nil && a.Result.Value == want {
			return
		}
		if time.Now().After(deadline) {
			b.t.Fatalf("%s is %q (%v), want %q", script, a.Result.Value, err, want)
		}
	}
}

func (b *browser) press(key string, code int, text string) {
	b.t.Helper()
	b.must("Input.dispatchKeyEvent", object{"type": "keyDown", "key": key, "windowsVirtualKeyCode": code, "text": text})
}

func (b *browser) click(selector, button string) {
	b.t.Helper()
	center := b.must("Runtime.evaluate", object{"expression": `(e => {
		e.scrollIntoView();
		const r = e.getBoundingClientRect();
		return JSON.stringify({x: r.x + r.width / 2, y: r.y + r.height / 2});
	})(document.querySelector("` + selector + `"))`})
	event := object{"button": button, "clickCount": 1}
	sitetest.Check(b.t, json.Unmarshal([]byte(center.Result.Value), &event))
	for _, kind := range []string{"mousePressed", "mouseReleased"} {
		event["type"] = kind
		b.must("Input.dispatchMouseEvent", event)
	}
}

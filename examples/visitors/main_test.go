package main

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/marrow/marrow/internal/testkit"
)

func line(visitor, stamp string) string {
	return fmt.Sprintf("%s - - [%s] \"GET / HTTP/1.1\" 200 12\n", visitor, stamp)
}

func on(day int, visitors ...string) (log string) {
	for _, visitor := range visitors {
		log += line(visitor, fmt.Sprintf("%02d/Mar/2026:12:00:00 +0000", day))
	}
	return log
}

func write(t *testing.T, name, content string) string {
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func gzipped(t *testing.T, content string) string {
	var buf bytes.Buffer
	w := gzip.NewWriter(&buf)
	testkit.Must(w.Write([]byte(content)))
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return buf.String()
}

// output runs the program with log as its standard input.
func output(t *testing.T, log string, o options) string {
	t.Helper()
	if log != "" {
		o.files = append(o.files, "-")
	}
	var out strings.Builder
	if err := run(&out, strings.NewReader(log), o); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

// table returns the rows of figures, with single spaces.
func table(out string) (rows []string) {
	for text := range strings.Lines(out) {
		if fields := strings.Fields(text); len(fields) == 4 && isCount(fields[3]) {
			rows = append(rows, strings.Join(fields, " "))
		}
	}
	return rows
}

func wantTable(t *testing.T, out string, want ...string) {
	t.Helper()
	if diff := cmp.Diff(want, table(out)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func wantText(t *testing.T, out, want string) {
	t.Helper()
	if !strings.Contains(out, want) {
		t.Errorf("%q is missing from:\n%s", want, out)
	}
}

func TestSampleMatchesExactCounts(t *testing.T) {
	var want []string
	ever := map[string]bool{}
	for day := 2; day <= 8; day++ {
		requests, today, before := 0, map[string]bool{}, len(ever)
		for text := range strings.Lines(sample) {
			if visitor, _, _ := strings.Cut(text, " "); strings.Contains(text, fmt.Sprintf("[%02d/Mar", day)) {
				requests, today[visitor], ever[visitor] = requests+1, true, true
			}
		}
		want = append(want, fmt.Sprintf("2026-03-%02d %d %d %d", day, requests, len(today), len(ever)-before))
	}
	out := output(t, "", options{})
	wantTable(t, out, append(want, fmt.Sprintf("overall %d %d %[2]d", strings.Count(sample, "\n"), len(ever)))...)
	wantText(t, out, "made-up")
	wantText(t, out, "All were present on 3 of 7 days: 2026-03-03, 2026-03-04, 2026-03-07.")
}

func TestSavedFormsGiveTheSameResult(t *testing.T) {
	want, lines := output(t, sample, options{}), slices.Collect(strings.Lines(sample))
	older, newer := strings.Join(lines[:30], ""), strings.Join(lines[30:], "")
	for name, files := range map[string][]string{
		"CRLF":             {write(t, "log", strings.ReplaceAll(sample, "\n", "\r\n"))},
		"BOMs":             {write(t, "log", "\ufeff"+older+"\ufeff"+newer)},
		"blank lines":      {write(t, "log", "\n"+strings.ReplaceAll(sample, "\n", " \n\t\n"))},
		"no final newline": {write(t, "log", strings.TrimSpace(sample))},
		"shuffled":         {write(t, "log", strings.Join(testkit.Shuffled(lines), ""))},
		"rotated":          {write(t, "log", ""), write(t, "log.1", newer), write(t, "log.2.gz", gzipped(t, older))},
		"joined gzip":      {write(t, "log.GZ", gzipped(t, older)+gzipped(t, newer))},
	} {
		if diff := cmp.Diff(want, output(t, "", options{files: files})); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestSpellingsOfOneVisitor(t *testing.T) {
	log := on(1, "192.0.2.1", "2001:db8::1", "host.example.com") +
		on(2, "::ffff:192.0.2.1", "192.0.2.1:5000", "2001:DB8:0:0:0:0:0:1", "[2001:db8::1]", "[2001:db8::1]:443", "HOST.example.com.") +
		on(3, "192.0.2.1", "2001:db8::2")
	out := output(t, log, options{together: "192.0.2.1, 2001:DB8::0:1,Host.Example.com,192.0.2.1"})
	wantTable(t, out, "2026-03-01 3 3 3", "2026-03-02 6 3 0", "2026-03-03 2 2 1", "overall 11 4 4")
	wantText(t, out, "All were present on 2 of 3 days: 2026-03-01, 2026-03-02.")
	wantText(t, output(t, log, options{together: "192.0.2.1,192.0.2.9"}), "192.0.2.9 was present on 0 of 3 days.\nAll were present on 0 of 3 days.")
}

func TestTimeZones(t *testing.T) {
	log := line("a", "31/Dec/2025:23:30:00 -0500") + line("a", "01/Jan/2026:00:30:00 +0100") + line("b", "31/Dec/2025:23:59:59 +0000")
	out := output(t, log, options{})
	wantTable(t, out, "2025-12-31 2 2 2", "2026-01-01 1 1 0", "overall 3 2 2")
	wantText(t, out, "3 different offsets")
	wantTable(t, output(t, log+line("c", "01/Jan/2026:05:00:00 +0530"), options{zone: "UTC"}), "2025-12-31 3 3 3", "2026-01-01 1 1 0", "overall 4 3 3")
}

func TestOddButSoundLines(t *testing.T) {
	const stamp = "[01/Mar/2026:12:00:00 +0000]"
	for _, text := range []string{
		`a - - ` + stamp + ` "GET /\"x\" HTTP/1.1" 404 - "-" "say \"hi\" \\"`,
		`a - - ` + stamp + ` "GET /\\" 400 0`,
		`a - - ` + stamp + ` "GET /"bare" x HTTP/1.0" 200 5`,
		`a - - ` + stamp + ` "" 400 0 "-" "-" "203.0.113.1" 0.004`,
		`a - - ` + stamp + ` "\x16\x03\x01" - -`,
		`a - - ` + stamp + ` "GET /?[02/Mar/2026:12:00:00 +0000] \"x" 200 1 "[x] " "caf` + "\xe9\"",
		`a - "" ` + stamp + ` "GET /" 401 1`,
		`a - first last [02/Mar/2026:12:00:00 +0000] \" ` + stamp + ` "GET /" 401 1`,
		`a - - ` + stamp + ` "GET /` + strings.Repeat("x", 200_000) + `" 414 1`,
	} {
		wantTable(t, output(t, text, options{}), "2026-03-01 1 1 1", "overall 1 1 1")
	}
}

func TestLogsOfOtherServers(t *testing.T) {
	for name, want := range map[string][]string{
		"behind-proxy": {"2025-12-07 3 3 3", "overall 3 3 3"},
		"caddy":        {"2023-12-23 1 1 1", "overall 1 1 1"},
		"vhost":        {"2025-02-10 1 1 1", "overall 1 1 1"},
	} {
		wantTable(t, output(t, "", options{files: []string{"testdata/visitors-" + name + ".log"}}), want...)
	}
}

func TestWhoTheVisitorIs(t *testing.T) {
	const rest = ` - - [01/Mar/2026:23:00:00 -0500] "GET /" 200 5 "203.0.113.9" "Mozilla \"203.0.113.9\"" `
	for text, want := range map[string]string{
		"10.0.0.2" + rest:                 "10.0.0.2",
		"10.0.0.2" + rest + `"-"`:         "10.0.0.2",
		"10.0.0.2" + rest + `"192.0.2.1"`: "192.0.2.1",
		"::1" + rest + `"unknown, 192.168.0.9, 192.0.2.1:5000, 198.51.100.1, 10.0.0.1"`: "192.0.2.1",
		"100.64.0.1" + rest + `0.004 192.168.0.9, 192.0.2.1`:                            "192.0.2.1",
		"10.0.0.2" + rest + `"192.168.0.9, 10.0.0.1"`:                                   "192.168.0.9",
		"10.0.0.2" + rest + `"-" "10.0.0.8:80" 198.51.100.1:80`:                         "10.0.0.2",
		"10.0.0.2" + rest + `upstream=10.0.0.8 xff="192.0.2.1"`:                         "192.0.2.1",
		"198.51.100.1" + rest + `"192.0.2.1"`:                                           "198.51.100.1",
		"192.0.2.1, 10.0.0.1" + rest:                                                    "192.0.2.1",
		"10.0.0.1 192.0.2.1" + rest:                                                     "192.0.2.1",
		"www.example.com:443 192.0.2.1" + rest:                                          "192.0.2.1",
		"198.51.100.1:443 2001:db8::1" + rest:                                           "2001:db8::1",
		"www.example.com host.example.net" + rest:                                       "host.example.net",
		"www.example.com:443 10.0.0.2" + rest + `"192.0.2.1"`:                           "192.0.2.1",

		`{"ts":1772406000.5,"request":{"remote_ip":"198.51.100.1","client_ip":"192.0.2.1"}}`:                                                        "192.0.2.1",
		`{"ts":1772406000500,"request":{"remote_addr":"10.0.0.2:5000","headers":{"X-Forwarded-For":["192.0.2.1"]}}}`:                                "192.0.2.1",
		`{"ClientAddr":"10.0.0.2:5000","ClientHost":"192.0.2.1,10.0.0.1","StartLocal":"2026-03-01T23:00:00.5-05:00","time":"2026-03-02T04:00:00Z"}`: "192.0.2.1",
		`{"ClientHost":"10.0.0.2","request_X-Forwarded-For":"192.0.2.1","StartUTC":"2026-03-01T23:00:00Z"}`:                                         "192.0.2.1",
		`{"time_local":"01/Mar/2026:23:00:00 -0500","remote_addr":"10.0.0.2","request":"GET /","http_x_forwarded_for":"192.0.2.1"}`:                 "192.0.2.1",
		`{"msec":"1772406000.500","remote_addr":"198.51.100.1","http_x_forwarded_for":"192.0.2.1"}`:                                                 "198.51.100.1",
	} {
		if e, err := parseEntry(text); err != nil || e.visitor != want || e.at.Format(time.DateTime) != "2026-03-01 23:00:00" {
			t.Errorf("%s: got %v, %v; want %s", text, e, err, want)
		}
	}
}

func TestBadInputIsNamed(t *testing.T) {
	good := on(1, "a")
	refused := func(o options, want string) {
		t.Helper()
		var out strings.Builder
		if err := run(&out, nil, o); err == nil || !strings.Contains(err.Error(), want) || out.Len() > 0 {
			t.Errorf("error %.200v, want %q and no output", err, want)
		}
	}
	for bad, cause := range map[string]string{
		`{"ip": "192.0.2.1"}`:             "the JSON needs a visitor",
		`{"ip": "192.0.2.1", "ts": 1e99}`: `"1e99" is not a time`,
		`{"ip": "192.0.2.1"`:              "not valid JSON",
		`{"logger":"http.log.error.log0","ts":1703373474,"request":{"remote_ip":"192.0.2.1"}}`: "this line is from Caddy's error log",
		"192.0.2.1,GET": "not Common or Combined",
		strings.ReplaceAll(good+good, "\n", "\r"):   "the lines end in a bare CR",
		strings.Replace(good, " - -", "", 1):        "want a visitor and two more",
		on(1, "192.0.2.7 192.0.2.1"):                "the line must start with its one visitor",
		on(1, "-"):                                  `"-" is neither`,
		on(1, "\x1b[2J"):                            `"\x1b[2J" is neither`,
		line("a", "31/Feb/2026:12:00:00 +0000"):     `"31/Feb/2026:12:00:00 +0000" is not a time`,
		line("a", "01/Mar/2026:12:00:00"):           `"01/Mar/2026:12:00:00" is not a time`,
		line("a", "01/Mar/0026:12:00:00 +0000"):     `"01/Mar/0026:12:00:00 +0000" is not a time`,
		strings.Replace(good, " 12\n", "", 1):       "the request is not followed",
		strings.Replace(good, `" 200`, `\" 200`, 1): "the request is not followed",
		"a\x00 \x00-\x00":                           "this is not plain text",
		gzipped(t, good):                            "this is gzip data",
		strings.Repeat("x", 2<<20+1) + "\r\na":      "the line is longer than 1 MiB",
	} {
		path := write(t, "access.log", good+"\r\n"+bad)
		refused(options{files: []string{path}}, path+":3: "+cause)
	}
	whole := gzipped(t, sample)
	refused(options{files: []string{write(t, "cut.gz", whole[:len(whole)/2])}, skipBad: true}, "cut.gz:1: cannot be read to its end")
	refused(options{files: []string{write(t, "plain.gz", good)}}, "plain.gz: not a gzip file")
	refused(options{files: []string{write(t, "empty", "\n")}}, "no log entries in")
	refused(options{files: []string{write(t, "junk", "junk")}, skipBad: true}, "junk:1: not Common")
	refused(options{files: []string{filepath.Join(t.TempDir(), "missing")}}, "missing")
	refused(options{files: []string{"-together"}}, "flags go before the files")
	refused(options{files: []string{"-"}, zone: "Nowhere/Land"}, "-tz: ")
	refused(options{files: []string{"-"}, together: "a;b"}, "-together: ")

	out := output(t, good+"junk\n"+good+"more junk", options{skipBad: true})
	wantTable(t, out, "2026-03-01 2 1 1", "overall 2 1 1")
	wantText(t, out, "Bad lines skipped: 2. The first is standard input:2: ")
}

// Each day has 10,000 visitors, half of them new, and fills several pages of the spool.
func TestLargeLogInAnyOrder(t *testing.T) {
	scratch := t.TempDir()
	t.Setenv("TMPDIR", scratch)
	var lines []string
	for day := range 3 {
		for i := day * 5000; i < day*5000+10_000; i++ {
			lines = append(lines, on(day+1, fmt.Sprintf("10.0.%d.%d", i/256, i%256)))
		}
	}
	rows := table(output(t, strings.Join(testkit.Shuffled(lines), ""), options{}))
	for i, want := range []row{{"2026-03-01", 10_000, 10_000, 10_000}, {"2026-03-02", 10_000, 10_000, 5000}, {"2026-03-03", 10_000, 10_000, 5000}, {"overall", 30_000, 20_000, 20_000}} {
		var got row
		testkit.Must(fmt.Sscan(rows[i], &got.label, &got.requests, &got.unique, &got.firstTime))
		if math.Abs(float64(got.unique)/float64(want.unique)-1) < 0.03 {
			got.unique = want.unique
		}
		if got != want {
			t.Errorf("got %v, want %v", got, want)
		}
	}
	if left := testkit.Must(os.ReadDir(scratch)); len(left) > 0 {
		t.Errorf("%v is left behind", left)
	}
}

func FuzzParseEntry(f *testing.F) {
	f.Add(on(1, "[::ffff:192.0.2.1]:80"))
	f.Add(on(1, "a:80 10.0.0.1, ::1,"))
	f.Add(`{"ts":1772406000,"request":{"remote_ip":"::1"}}`)
	f.Add(strings.SplitN(sample, "\n", 2)[0])
	f.Fuzz(func(t *testing.T, text string) {
		e, err := parseEntry(text)
		if err != nil {
			return
		}
		if again, err := parseVisitor(e.visitor); err != nil || again != e.visitor {
			t.Fatalf("visitor %q becomes %q, with error %v", e.visitor, again, err)
		}
		if quoted := strconv.Quote(strings.NewReplacer(`"`, "", `\`, "").Replace(e.page)); strings.Contains(quoted, `\`) || e.size < noSize {
			t.Fatalf("page %s and size %d", quoted, e.size)
		}
	})
}

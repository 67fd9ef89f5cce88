package segment

import (
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"
	"unicode"

	"github.com/marrow/marrow/internal/testkit"
)

func TestEntry(t *testing.T) {
	for line, want := range map[string]string{
		"北京":                  "北京",
		"  北京大学  2053  nt ":   "北京大学",
		"北京\u300012\u3000ns":  "北京",
		"云计算 5":               "云计算",
		"凯特琳 nz":              "凯特琳",
		"江南 style":            "江南 style",
		"sql server":          "sql server",
		"sql server 3 nz":     "sql server",
		"vitamin c":           "vitamin c",
		"Edu Trust认证 2000":    "Edu Trust认证",
		"windows 10 1":        "windows 10",
		"北京 3 ns\t":           "北京",
		"windows 10 \t0.5\tn": "windows 10",
		"\t北京\t3":             "北京",
		"web 2.0":             "web 2.0",
		"G20":                 "G20",
		"985":                 "985",
		"985 3 m":             "985",
		"7 eleven":            "7 eleven",
		"":                    "",
	} {
		if got := entry(line); got != want {
			t.Errorf("%q holds %q, want %q", line, got, want)
		}
	}
}

func TestLoadAsPeopleSave(t *testing.T) {
	const clean = "北京 34488 ns\nsql server\nG20峰会 3\n大学\n"
	for name, file := range map[string]string{
		"clean":            clean,
		"byte order mark":  "\uFEFF" + clean,
		"files joined":     strings.ReplaceAll(clean, "\n", "\n\uFEFF"),
		"CRLF":             strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":               strings.ReplaceAll(clean, "\n", "\r"),
		"commas in words":  clean + strings.Repeat("10,000\n2,4-二硝基\n你好,世界\n", 5) + "a,1\n",
		"CR CR LF":         strings.ReplaceAll(clean, "\n", "\r\r\n"),
		"blank lines":      strings.ReplaceAll("\n"+clean, "\n", " \n\t\n\n"),
		"no final newline": strings.TrimSpace(clean),
		"longest line":     strings.Repeat("x", maxLine) + "\r\n" + clean,
	} {
		for _, r := range []io.Reader{strings.NewReader(file), iotest.OneByteReader(strings.NewReader(file))} {
			s, err := Load(r)
			if err != nil {
				t.Fatalf("%s: %v", name, err)
			}
			if got := split(s, "北京大学sql server的G20峰会"); got != "北京|大学|sql server|的|G20峰会" {
				t.Errorf("%s: %q", name, got)
			}
		}
	}
}

// endless is a line that never ends.
type endless struct{}

func (endless) Read(p []byte) (int, error) { return copy(p, strings.Repeat("x", len(p))), nil }

func TestLoadErrors(t *testing.T) {
	broken := errors.New("disk fault")
	for name, c := range map[string]struct {
		file  io.Reader
		want  error
		names string
	}{
		"GBK":             {strings.NewReader("ok\r\n\r\n\xb1\xb1\xbe\xa9 3\r\n"), ErrCorrupt, "line 3"},
		"UTF-16":          {strings.NewReader("\xff\xfe\x17\x53\xac\x4e\n\x00"), ErrCorrupt, "UTF-8"},
		"unmarked UTF-16": {strings.NewReader("g\x00o\x00\n\x00"), ErrCorrupt, "line 1"},
		"long file in CR": {strings.NewReader(strings.Repeat("北京 3\r", 20_000) + "\xff"), ErrCorrupt, "line 20001"},
		"commas":          {strings.NewReader("word,count\n北京,3,ns\n大学,4\n"), ErrCorrupt, "CSV, as line 2"},
		"semicolons":      {strings.NewReader("北京;;\n大学;4;n\n"), ErrCorrupt, "CSV"},
		"quotes":          {strings.NewReader("\"北京\"\t\"3\"\n"), ErrCorrupt, "no quotes"},
		"gzip":            {strings.NewReader("\x1f\x8b\x08\x00"), ErrCorrupt, "uncompressed"},
		"long line":       {strings.NewReader("ok\n" + strings.Repeat("x", maxLine+1) + "\n"), ErrTooLarge, "line 2"},
		"endless line":    {endless{}, ErrTooLarge, "line 1"},
		"failed read":     {io.MultiReader(strings.NewReader("北京\n\xe5"), iotest.ErrReader(broken)), broken, "reading"},
	} {
		if s, err := Load(c.file); s != nil || !errors.Is(err, c.want) || !strings.Contains(err.Error(), c.names) {
			t.Errorf("%s: got %v, want %v with %q", name, err, c.want, c.names)
		}
	}
}

func TestLoadUnderMemoryLimit(t *testing.T) {
	file := strings.Join(testkit.Keys(1, 2000), "\n")
	testkit.LimitMemory(t, 256<<10)
	if s, err := Load(strings.NewReader(file)); s != nil || !errors.Is(err, ErrTooLarge) {
		t.Errorf("got %v, %v", s, err)
	}
}

// Whatever the list and the text, the tokens and white space make up the text.
func FuzzLoad(f *testing.F) {
	f.Add("\uFEFF北京 3 ns\r\nsql server\n", "北京 sql server\xff")
	f.Fuzz(func(t *testing.T, file, text string) {
		s, err := Load(strings.NewReader(file))
		if err != nil {
			if !errors.Is(err, ErrCorrupt) && !errors.Is(err, ErrTooLarge) {
				t.Fatal(err)
			}
			return
		}
		done := 0
		for at, w := range s.Words(text) {
			if w == "" || text[at:at+len(w)] != w || strings.TrimFunc(text[done:at], unicode.IsSpace) != "" {
				t.Fatalf("%q at %d follows %d", w, at, done)
			}
			done = at + len(w)
		}
		if strings.TrimSpace(text[done:]) != "" {
			t.Fatalf("%q is lost", text[done:])
		}
	})
}

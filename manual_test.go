package marrow_test

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"
	"testing"
)

// files returns the text of each file with the extension, by path.
func files(t *testing.T, extension string) map[string]string {
	t.Helper()
	if _, err := os.Stat("internal/peers"); err != nil {
		t.Skip("a module zip lacks the nested modules, which the manual quotes and links to")
	}
	texts := map[string]string{}
	err := fs.WalkDir(os.DirFS("."), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (entry.Name() == ".git" || entry.Name() == "testdata"):
			return fs.SkipDir
		case path.Ext(name) == extension:
			text, err := os.ReadFile(name)
			texts[name] = string(text)
			return err
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return texts
}

func unindented(code string) string {
	lines := strings.Split(strings.TrimSpace(code), "\n")
	for i, line := range lines {
		lines[i] = strings.TrimSpace(line)
	}
	return "\n" + strings.Join(lines, "\n") + "\n"
}

var goBlock = regexp.MustCompile("(?s)```go\n(.*?)```")

// Each block of Go in the manual is copied from a file that is compiled, mostly
// an Example that also runs.
func TestManualQuotesCompiledCode(t *testing.T) {
	var sources strings.Builder
	for _, code := range files(t, ".go") {
		sources.WriteString(unindented(code))
	}
	blocks := 0
	for name, text := range files(t, ".md") {
		for _, block := range goBlock.FindAllStringSubmatch(text, -1) {
			blocks++
			if !strings.Contains(sources.String(), unindented(block[1])) {
				t.Errorf("%s: no Go file holds these lines:\n%s", name, block[1])
			}
		}
	}
	if blocks == 0 {
		t.Error("found no Go in the manual")
	}
}

var (
	code      = regexp.MustCompile("(?s)```.*?```|`[^`]*`")
	localLink = regexp.MustCompile(`\]\(([^):#]+)[)#]`)
)

func TestManualLinks(t *testing.T) {
	for name, text := range files(t, ".md") {
		for _, link := range localLink.FindAllStringSubmatch(code.ReplaceAllString(text, ""), -1) {
			if _, err := os.Stat(path.Join(path.Dir(name), link[1])); err != nil {
				t.Errorf("%s: %v", name, err)
			}
		}
	}
}

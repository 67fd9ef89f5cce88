package edges

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func readText(t *testing.T, content, chosen string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "f")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	file, err := Read(t.Context(), path, chosen)
	if err != nil {
		return err.Error()
	}
	return fmt.Sprint(file.Edges)
}

func TestACommentIsAHeaderOnlyIfItNamesTheColumns(t *testing.T) {
	for _, content := range []string{
		"# made up\n1  2\n% more\n 3 4\n",
		"# edges from a to b\n1 2 7 8 9\n3 4 7 8 9\n",
		"# each line is a source target pair\n1 2\n3 4\n",
		"# Nodes: 4 Edges: 2\n# Columns: source target\n1 2 7\n3 4 7\n",
		"% source time target\n1 1999 2\n3 2001 4\n",
		"#id,target,source\n8,2,1\n# the \"rest\n9,4,3\n",
		"# caf\xe9\n1 2 12:30\n3 4 12:31\n",
	} {
		if got := readText(t, content, ""); got != "[{1 2} {3 4}]" {
			t.Errorf("%q: %s", content, got)
		}
	}
	if got := readText(t, "# a graph\n# left n right\n1 8 2\n3 9 4\n", "left,right"); got != "[{1 2} {3 4}]" {
		t.Errorf("with -columns: %s", got)
	}
}

func TestSpreadsheetErrorsAreNotComments(t *testing.T) {
	for _, cell := range []string{"#DIV/0!", "#N/A", "#NAME?", "#REF!", "####"} {
		want := fmt.Sprintf("f:4: the user %q is not a number", cell)
		if got := readText(t, "#NOTE! 1,2\n####\n1\t2\n"+cell+"\t3\n", ""); !strings.HasSuffix(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestBareCRsAreRefused(t *testing.T) {
	for _, content := range []string{"1 2\r3 4\r", "# edges\r1 2\r3 4\r"} {
		if got := readText(t, content, ""); !strings.Contains(got, "bare CR") {
			t.Errorf("%q: %s", content, got)
		}
	}
}

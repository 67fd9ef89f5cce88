package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/marrow/marrow/internal/testkit"
)

func file(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "rows.csv")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestEveryIndexIsReported(t *testing.T) {
	for _, rows := range []int{1, 3000} {
		var out strings.Builder
		dir := t.TempDir()
		if err := run(&out, options{rows: rows, dir: dir, patience: time.Millisecond}); err != nil {
			t.Fatal(err)
		}
		for _, want := range []string{fmt.Sprint(rows, " rows"), "(dict)", "(skiplist)", "(gods)", "(bbolt)", "behind bloom", "a bitmap"} {
			if !strings.Contains(out.String(), want) {
				t.Errorf("no %q in:\n%s", want, &out)
			}
		}
		if left := testkit.Must(os.ReadDir(dir)); len(left) > 0 {
			t.Errorf("left %v behind", left)
		}
	}
}

func TestFiles(t *testing.T) {
	for _, o := range []options{
		{file: file(t, "ID,shelf\n7,red\n8,blue\n9,red\n")},
		{file: file(t, "id,floor\n7,1\n8,2\n9,1\n")},
		{file: file(t, "7\tred\n8\tblue\n9\tred\n")},
		{file: file(t, "\ufeffStock;\r\n\r\nType;ID\r\nred;7,0\r\n\"blue\";8,0\r\nred;9,0")},
		{file: file(t, "price,Part No.,Colour\n1,7,red\n1,8,blue\n2,9,red\n"), key: "Part No.", column: "colour"},
		{file: file(t, "price,part,colour\n1,7,red\n1,8,blue\n2,9,red\n"), columns: "part,colour"},
		{file: file(t, "red,7\nblue,8\nred,9\n"), columns: "2,1"},
		{file: file(t, "id,price,shelf\n7,1,red\n8,1,blue\n9,2,red\n")},
	} {
		d := testkit.Must(load(o))
		if !slices.Equal(d.keys, []string{"7", "8", "9"}) || !slices.Equal(d.column, []uint16{0, 1, 0}) {
			t.Errorf("%+v gave %+v", o, d)
		}
	}
}

func TestAnEmptyCellIsAValue(t *testing.T) {
	d := testkit.Must(load(options{file: "testdata/index-empty-cell.csv"}))
	if !slices.Equal(d.keys, []string{"1", "2"}) || !slices.Equal(d.values, []string{"a", ""}) {
		t.Errorf("got %+v", d)
	}
}

func TestErrorsNameTheirCause(t *testing.T) {
	var varied strings.Builder
	for i := range maxValues + 1 {
		fmt.Fprintf(&varied, "%d,%d\n", i, i)
	}
	for want, o := range map[string]options{
		`rows.csv:3: the key "a" is on line 1 too`: {file: file(t, "a,x\nb,x\na,y\n")},
		"rows.csv:1001: the column has more than":  {file: file(t, varied.String())},
		"no header names sku, size":                {file: file(t, "sku,colour\na,x\n"), key: "sku", column: "size"},
		`"part", "colour" looks like a header`:     {file: file(t, "part,colour\nA1,red\nB2,blue\n")},
		`"who", "shelf" looks like a header`:       {file: file(t, "who,shelf\na,x\nb,x\nc,x\nd,x\ne,x\nf,x\ng,x\nh,x\n")},
		"cannot tell which column is the category": {file: file(t, "id,size,colour\n1,S,red\n")},
		`"Stock 2026", "" looks like`:              {file: file(t, "Stock 2026,\n7,red\n")},
		`"Songs", "" looks like`:                   {file: file(t, "Songs,\n,\nHurt,rock\nHello,pop\n")},
		"rows.csv:3: the category is missing":      {file: file(t, "id,kind\n1,a\n(1 row)\n")},
		"-rows 0":                                  {},
	} {
		if _, err := load(o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

type (
	dropsUpdates struct{ keyIndex }
	shortRanges  struct{ keyIndex }
	dropsMoves   struct{ columnIndex }
)

func (dropsUpdates) set(string, uint32)                {}
func (x shortRanges) scan(first, last string) []uint32 { return x.keyIndex.scan(first, last)[1:] }
func (dropsMoves) move(int, uint16, uint16)            {}

func TestAFaultyIndexIsCaught(t *testing.T) {
	d := testkit.Must(load(options{rows: 500}))
	good := func() keyIndex { return testkit.Must(fill(new(orderedIndex), d.keys)) }
	for _, x := range []keyIndex{dropsUpdates{good()}, shortRanges{good()}} {
		kind := keyIndexKind{build: func([]string) (keyIndex, error) { return x, nil }}
		if _, err := measureKeyIndex(kind, d.keys, newQueries(d.keys), 0); !errors.Is(err, errDisagrees) {
			t.Errorf("%T: got %v", x, err)
		}
	}
	kind := columnIndexKind{build: func(column []uint16, values int) columnIndex { return dropsMoves{buildBitmapIndex(column, values)} }}
	if _, err := measureColumnIndex(kind, d, 0); !errors.Is(err, errDisagrees) {
		t.Errorf("dropped moves: got %v", err)
	}
}

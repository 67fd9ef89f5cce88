package table

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

var ratings = Format{Columns: []Column{
	{Names: "user userid"},
	{Names: "song", Kind: Name},
	{Names: "score", Kind: Number},
}}

// collect renders rows whose last column is a whole number.
func collect(out *[]string) func(Row) error {
	return func(r Row) error {
		n, err := r.Int(len(r.layout.Columns) - 1)
		for i := range len(r.layout.Columns) - 1 {
			*out = append(*out, r.ID(i))
		}
		*out = append(*out, fmt.Sprint(n))
		return err
	}
}

func read(f Format, text string) string {
	var out []string
	if err := f.Read("f", strings.NewReader(text), collect(&out)); err != nil {
		return err.Error()
	}
	return strings.Join(out, "|")
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	for name, text := range map[string]string{
		"tabs":              "ann\t7\t4\nbo\tA, B\t-1\n",
		"commas":            "ann,7,4\nbo,\"A, B\",-1",
		"semicolons":        "ann;7,0;4,0\nbo;A, B;−1\n",
		"all quoted":        "\"ann\",\"7\",\"4\"\n\"bo\", \"A, B\" ,\"-1\"\n",
		"BOM and CRLF":      "\ufeffann\t7\t4\r\nbo\tA, B\t-1\r\n",
		"CR CR LF":          "ann,7,\"4\"\r\r\nbo,\"A, B\",\"-1\"\r\r\n",
		"bars":              "ann|7|4\nbo|A, B|-1\n",
		"double colons":     "ann::7::4\nbo::A, B::-1\n",
		"Excel's hint":      "sep=;\nann;7;4\nbo;A, B;-1\n",
		"a title like data": "Week,of,12\n\nuser,song,Note\nann,7,4\nbo,\"A, B\",-1\n",
		"joined":            "user;song;score\nann;7;4\n\ufeffuser;song;score\nbo;A, B;-1\n",
		"units":             "user;song;Score (stars)\nann;7;4\nbo;A, B;-1\n",
		"the only words":    "user;year;Lied;score\nann;1;7;4\nbo;2;A, B;-1\n",
		"the only number":   ";user;song;mood;Note;\n0;ann;7;glad;4;\n1;bo;A, B;sad;-1;\n",
		"header":            "user\tsong\tscore\nann\t7\t4\nbo\tA, B\t-1\n",
		"one unknown name":  "user;song;Note\nann;7;4\nbo;A, B;-1\n",
		"reordered":         "Score,when,User ID,Song\n4,,ann,7\n-1,May,bo,\"A, B\"\n",
		"title":             "Ratings, May 2026\n\"Best\" of,week,12\nuser,week,12\nuser,song,score\nann,7,4\nbo,\"A, B\",-1\n",
		"title and header":  "sep=;\nRatings;;\n;;\nwho;song;score\nann;7;4\nbo;A, B;-1\n",
		"titles like data":  "Week,of,12\nDay,of,3\nHour,of,9\n\nuser,song,Note\nann,7,4\nbo,\"A, B\",-1\n",
		"blank rows":        "\nann,7,4\n,,\n  \nbo,\"A, B\",-1\n,,\n",
		"floats and spaces": " ann \t7.0\t4.0\t\nbo\tA, B\t-1e0\t\n",
		"further column":    "ann\t7\t4\t1999\nbo\tA, B\t-1\t2001\n",
	} {
		if got := read(ratings, text); got != "ann|7|4|bo|A, B|-1" {
			t.Errorf("%s: %s", name, got)
		}
	}
}

func TestQuotes(t *testing.T) {
	for text, want := range map[string]string{
		"a\t\"Odd\" Band\t1\nb\t\"Open\t2\nc\t12\"\t3\n": `a|"Odd" Band|1|b|"Open|2|c|12"|3`,
		"a,\"say \"\"hi\"\"\",1\nb,\"two\nlines\",2\n":   "a|say \"hi\"|1|b|two\nlines|2",
	} {
		if got := read(ratings, text); got != want {
			t.Errorf("%q: %s", text, got)
		}
	}
}

func TestBadRowsNameLineAndCause(t *testing.T) {
	for text, want := range map[string]string{
		"":                                              "f: no rows of user, song, score",
		"user,song,score\n":                             "f: no rows",
		"a,x,1\n\nb,y,good\n":                           `f:3: the score "good" is not a number`,
		"1,2,good\n3,4,5\n":                             `f:1: the score "good" is not a number`,
		"a,x,good\na,y,5\n":                             `f:1: the score "good" is not a number`,
		"who,what,stars\nb,x,good\na,y,5\n":             `f:1: the score "stars" is not a number`,
		"a,x,1,000\nb,y,5\n":                            "f:2: 3 fields where the first row has 4",
		"user,song,score\na,x,1,000\n":                  "f:2: 4 fields where the first row has 3",
		"user,song,score\ra,x,1\r":                      "f:1: the lines end in a bare CR",
		"a,x,1\rb,y,2\r":                                "f:1: the lines end in a bare CR",
		"Noten\nwer,was,wie\na,x,1\n":                   `has the columns ["wer" "was" "wie"]`,
		"a,\"x\n\ny\",1\nb,y,z\n":                       "f:4: the score",
		"user,song,mood\na,x,glad\n":                    "cannot tell which column is the score",
		"My ratings\na,x,1\n":                           "remove it if it is a title",
		"user,song,a,b\nu,x,1,2\n":                      "f:1: cannot tell which column is the score. The file has the columns [\"user\" \"song\" \"a\" \"b\"]; choose its user, song, score with -columns",
		"user,song,score,score\nu,x,1,2\n":              "cannot tell which column is the score",
		"user,song,2026\nu,x,1\n":                       "cannot tell which column is the score",
		"id,song,score\n1,x,1\n":                        "cannot tell which column is the user",
		"a,x,1\nb,x,1\nc,x,1\nuser,song,score\nv,x,1\n": "f:4: this looks like a header",
		"a,x,1\nuser,song,oops\nv,x,1\n":                "f:2: this could be a header or data",
		"\xff\xfeu\x00\t\x00":                           "f:1: this is not UTF-8",
		"a x 1\n":                                       `has the columns ["a x 1"]`,
		"1,2\n3,4,5\n":                                  "f:1: the score is missing",
		"a,x,1\nb,,2\n":                                 "f:2: the song is missing",
		"a,x,1\nb,y,4,5\n":                              "f:2: 4 fields where the first row has 3",
		"a\tx\t1\nb\ty\t4\t5\n":                         "f:2: 4 fields where the first row has 3",
		"a,x,1\nb,y,4.5\n":                              "is not a whole number",
		"a,x,1\nb,y,NaN\n":                              "is not a number",
		"a,x,1\nb,y,1e300\n":                            "of up to 15 digits",
		"a\tx\t1,234\n":                                 "thousands separator",
		"a;x;1.000\n":                                   "thousands separator",
		"a,x,1\nb,\"y,2\nc,z,3\n":                       "f:2: a quote is never closed",
		"a,x,1\nb,\"y,2\nc,\"z\",3\n":                   "f:2: a quote is never closed",
		"a,x,1\nb,caf\xe9,2\n":                          "f:2: this is not UTF-8",
		"a\x00,\x00x\x00,\x001\x00":                     "f:1: this is not UTF-8",
		"user,song" + strings.Repeat(",", 1e5) + "\n":   "cannot tell which column is the score",
		"a,x,1\n" + strings.Repeat("y", 2<<20):          "f:2: the line is longer",
	} {
		if got := read(ratings, text); !strings.Contains(got, want) {
			t.Errorf("%.40q: got %s, want %s", text, got, want)
		}
	}
}

func TestChosenColumns(t *testing.T) {
	const headed, bare = "Title\nstars,was,wer,score\n4,x,ann,9\n", "4,x,ann\n"
	for _, c := range []struct{ chosen, text, want string }{
		{"wer, WAS,stars", headed, "ann|x|4"},
		{"wer,2,1", headed, "no header names wer, 2, 1"},
		{"3,2,1", "score,song,wer,x\n4,x,ann,y\n", "ann|x|4"},
		{"3,2,1", headed, "f:1: the user is missing"},
		{"3,2,1", bare, "ann|x|4"},
		{"1,2,3", "1,2,3\n", "1|2|3"},
		{"1,2,3", "user,song,3\n", "user|song|3"},
		{`wer,"a, b",2026`, "2026;a, b;wer\n4;x;ann\n", "ann|x|4"},
		{"1,2,3", "a,x,good\nb,y,1\n", `f:1: the score "good" is not a number`},
		{"wer,was,wie", headed, "no header names wer, was, wie"},
		{"a,b,c", headed, "no header names a, b, c"},
		{"3,2,4", bare, "f:1: the score is missing"},
		{"0,1,2", "user,song,score\na,x,1\n", "position from 1"},
		{"0,1,2", bare, "position from 1"},
		{"3,00,1", bare, "position from 1"},
		{"1,2,3", "a,x,1\nb,x,1\nc,x,1\nuser,song,score\nv,x,1\n", "f:4: this looks like a header"},
		{"1,1,2", bare, "all different"},
		{"1,2", bare, "one name or position for each column"},
	} {
		f := ratings
		f.Chosen = c.chosen
		if got := read(f, c.text); !strings.Contains(got, c.want) {
			t.Errorf("%s of %q: got %s, want %s", c.chosen, c.text, got, c.want)
		}
	}
}

func TestWordsAreNotLostAsTitles(t *testing.T) {
	const doubt = "this could be a header or data"
	for _, c := range []struct{ chosen, text, want string }{
		{"", "a,pop\nb,rock\nc,pop\nd,country\ne,pop\n", "abcde"},
		{"", "a,pop\nb,rock\nc,pop\nkey,pop\ne,pop\n", "abckeye"},
		{"", "a,country\nb,pop\nc,country\n", doubt},
		{"1,2", "a,country\nb,pop\nc,country\n", "abc"},
		{"a,country", "a,country\nb,pop\nc,country\n", "bc"},
		{"1,2", "Songs\nsong,country\na,pop\n", "a"},
		{"", "a,pop\nb,country\nc,pop\n", doubt},
		{"1,2", "a,pop\nb,country\nc,pop\n", "abc"},
		{"1,2", "a,pop\nb,country\n1999,pop\n", "ab1999"},
		{"", "a,pop\nb,rock\nc,pop\nkey,country\nm,pop\n", "the rows above look like data"},
		{"", "By,Ann\nkey,country\na,pop\n", "a"},
		{"", "By,Ann\n\nsong,country\na,pop\nsong,country\nb,pop\n", "ab"},
		{"", "By,Ann\nOn,May\nAt,Noon\n\nsong,country\na,pop\n", "a"},
		{"", "a,pop\n\nb,rock\n\nc,pop\n\nd,country\n\ne,pop\n", "abcde"},
		{"", "Year,2026\nsong,country\na,pop\n", doubt},
	} {
		f := Format{Columns: []Column{{Names: "key"}, {Names: "country", Kind: Category}}, Chosen: c.chosen}
		var got string
		err := f.Read("f", strings.NewReader(c.text), func(r Row) error {
			got += r.Text(0)
			return nil
		})
		isRefused := err != nil && strings.Contains(c.want, " ") && strings.Contains(err.Error(), c.want)
		if !isRefused && (err != nil || got != c.want) {
			t.Errorf("%q: read %q, error %v; want %s", c.text, got, err, c.want)
		}
	}
}

func TestAFirstNameMayHoldAnotherSeparator(t *testing.T) {
	f := Format{Columns: ratings.Columns[1:]}
	for text, want := range map[string]string{
		"TSM|Bob,100\nann,5\n":    "TSM|Bob|100|ann|5",
		"TSM|Bob,100\nC9|ann,5\n": "TSM|Bob|100|C9|ann|5",
		"a; b,100\n7,5\n":         "a; b|100|7|5",
		"a::b,100\nann,5\n":       "a::b|100|ann|5",
		"a, b;4,0\nc, d;5,0\n":    "a, b|4|c, d|5",
		"a;9O0,0\nb;5,0\n":        `f:1: the score "9O0,0" is not a number`,
	} {
		if got := read(f, text); !strings.HasPrefix(got, want) {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

func TestACoordinateHasNoThousands(t *testing.T) {
	f := Format{Columns: []Column{{Names: "name"}, {Names: "lat", Kind: Coordinate}}}
	for _, text := range []string{"a\t48,881\n", "a;48.881\n", "a,\"48,881\"\n"} {
		var lat float64
		err := f.Read("f", strings.NewReader(text), func(r Row) (err error) {
			lat, err = r.Float(1)
			return err
		})
		if lat != 48.881 || err != nil {
			t.Errorf("%q: read %v, error %v", text, lat, err)
		}
	}
}

func TestReadFileUnpacks(t *testing.T) {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, err := w.Write([]byte("a,x,1\n"))
	path := filepath.Join(t.TempDir(), "r.csv.gz")
	var out []string
	err = errors.Join(err, w.Close(), os.WriteFile(path, packed.Bytes(), 0o600), ratings.ReadFile(path, collect(&out)))
	if err != nil || strings.Join(out, "|") != "a|x|1" {
		t.Errorf("read %q, error %v", out, err)
	}
}

func FuzzRead(f *testing.F) {
	f.Add("Title\nuser;song;score\n\"a\";\"b\nc\";4,0\r\n", "")
	f.Add("# a\n1\t\"x\t2\n", "3,2,1")
	f.Fuzz(func(t *testing.T, text, chosen string) {
		format := Format{Columns: ratings.Columns, Chosen: chosen}
		var out []string
		err := format.Read("f", strings.NewReader(text), collect(&out))
		if err == nil && len(out) == 0 || err != nil && !strings.HasPrefix(err.Error(), "f:") {
			t.Fatalf("read %q, error %v", out, err)
		}
	})
}

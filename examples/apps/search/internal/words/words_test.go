package words

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/marrow/marrow/internal/testkit"
	"github.com/marrow/marrow/trie/segment"
)

func TestWords(t *testing.T) {
	listed := testkit.Must(Load([]byte("\ufeff北京 30 ns\r\n\r\n北京大学生\r\nT恤 4 n\r\nsql server")))
	for _, c := range []struct {
		splitter   Splitter
		text, want string
	}{
		{Splitter{}, " ,. ", ""},
		{Splitter{}, "Don't VACUUM pg_class, v2.0!", "don t vacuum pg class v2 0"},
		{Splitter{}, "Café—ΟΔΟΣ οδος “x”\xffy ❤️", "café οδοσ οδοσ x y"},
		{Splitter{}, "Debian系统，北京。", "debian 系 统 北 京"},
		{Splitter{}, "x" + strings.Repeat("é", 100), "x" + strings.Repeat("é", 63)},
		{listed, "北京大学，北京大学生", "北京 大 学 北京大学生"},
		{listed, "T恤t恤 SQL Server", "t恤 t恤 sql server"},
	} {
		var list []string
		for _, term := range c.splitter.Phrase(c.text) {
			list = append(list, term.Word)
		}
		if got := strings.Join(list, " "); got != c.want {
			t.Errorf("%q gives %q, want %q", c.text, got, c.want)
		}
	}
}

func TestTerms(t *testing.T) {
	s := testkit.Must(Load([]byte("无线\n无线网络\n网络\n络接\n卡拉ok\n")))
	for text, want := range map[string]string{
		"set Work_Mem":         "set@0 work_mem@1+2 work@1 mem@2",
		"__init__ ___ a__b_c_": "init@0 a__b_c@1+3 a@1 b@2 c@3",
		"无线网络接":                "无线网络@0+4 无线@0+2 无@0 线@1 网络@2+2 网@2 络接@3+2 络@3 接@4",
		"设a_b线_":               "设@0 a_b@1+2 a@1 b@2 线@3",
		"卡拉OK 卡拉okay":          "卡拉ok@0+3 卡@0 拉@1 ok@2 卡@3 拉@4 okay@5",
		"one\u200btwo":         "one@0 two@1",
	} {
		var list []string
		for term := range s.Terms(text) {
			list = append(list, strings.TrimSuffix(fmt.Sprintf("%s@%d+%d", term.Word, term.Position, term.Width), "+1"))
		}
		if got := strings.Join(list, " "); got != want {
			t.Errorf("%s gives\n%s, want\n%s", text, got, want)
		}
	}
}

func TestStem(t *testing.T) {
	for word, want := range map[string]string{
		"booleans": "boolean", "vacuuming": "vacuum", "queries": "queri", "query": "queri", "shared_buffers": "shared_buff",
		"cafés": "cafe", "ａｐｔ": "apt", "ﬁles": "file", "straße": "strass", "バス": "バス", "हिंदी": "हिंदी", "\u0301": "\u0301",
	} {
		if got := Stem(word); got != want {
			t.Errorf("%s gives %s, want %s", word, got, want)
		}
	}
}

// The index relies on each of these.
func FuzzTerms(f *testing.F) {
	f.Add("无线网络_a_B卡拉ok_\u0301ﷺ\xff" + strings.Repeat("ﷺ", 50))
	s := testkit.Must(Load([]byte("无线\n无线网络\n卡拉ok\n络_a\n")))
	f.Fuzz(func(t *testing.T, text string) {
		var last uint32
		for term := range s.Terms(text) {
			stem := Stem(term.Word)
			if term.Position < last || term.Position > last+1 || term.Word == "" || term.Word[0] < '0' || stem == "" || max(len(term.Word), len(stem)) > MaxLength+1 {
				t.Fatalf("after position %d comes %+v, with the stem %q", last, term, stem)
			}
			last = term.Position
		}
	})
}

func TestListInAnotherEncodingIsRefused(t *testing.T) {
	if _, err := Load([]byte("ok\n\xb1\xb1\xbe\xa9\n")); !errors.Is(err, segment.ErrCorrupt) {
		t.Errorf("GBK: %v", err)
	}
}

package query

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/marrow/marrow/examples/apps/search/internal/index"
	"github.com/marrow/marrow/examples/apps/search/internal/sitetest"
	"github.com/marrow/marrow/internal/testkit"
)

func engineOf(tb testing.TB, wordList string, bodies ...string) *Engine {
	tb.Helper()
	dir, o := sitetest.Folder(tb, bodies...), index.Options{Memory: index.DefaultMemory}
	if wordList != "" {
		o.WordList = filepath.Join(tb.TempDir(), "words")
		sitetest.Check(tb, os.WriteFile(o.WordList, []byte(wordList), 0o644))
	}
	testkit.Must(index.Build(tb.Context(), dir, o))
	sitetest.Check(tb, os.RemoveAll(o.WordList)) // the index must remember it
	e := testkit.Must(Open(dir))
	tb.Cleanup(func() { sitetest.Check(tb, e.Close()) })
	return e
}

func found(tb testing.TB, e *Engine, query string) (ids []uint32) {
	tb.Helper()
	hits, _, err := e.Rank(query, 10)
	sitetest.Check(tb, err)
	for _, hit := range hits {
		ids = append(ids, hit.Page)
	}
	return ids
}

func TestScoresAreBM25(t *testing.T) {
	word := rapid.SampledFrom(strings.Fields("h h h b b c d e f g"))
	var pages [][]string
	var bodies []string
	total := 0.0
	for seed := range 60 {
		page := rapid.SliceOfN(word, 0, 20).Example(seed)
		pages, bodies, total = append(pages, page), append(bodies, strings.Join(page, " ")+strings.Repeat(".", seed+1)), total+float64(len(page))
	}
	e := engineOf(t, "", bodies...)
	testkit.Check(t, func(t *rapid.T) {
		query, n := rapid.SliceOfN(word, 1, 4).Draw(t, "query"), rapid.IntRange(1, 70).Draw(t, "n")
		want := map[uint32]float64{}
		for _, w := range query {
			counts := map[uint32]float64{}
			for id, page := range pages {
				if f := strings.Count(strings.Join(page, ""), w); f > 0 {
					counts[uint32(id)] = float64(f)
				}
			}
			df := float64(len(counts))
			for id, f := range counts {
				want[id] += math.Log(1+(60-df+0.5)/(df+0.5)) * f * 2.2 / (f + 1.2*(0.25+0.75*float64(len(pages[id]))*60/total))
			}
		}
		all, count, err := e.Rank(strings.Join(query, " "), len(pages))
		got := map[uint32]float64{}
		for _, hit := range all {
			got[hit.Page] = float64(hit.Score)
		}
		if diff := cmp.Diff(want, got, cmpopts.EquateApprox(1e-5, 0)); diff != "" || err != nil || count != len(want) || !slices.IsSortedFunc(all, compareHits) {
			t.Fatalf("%d hits %v, %v: %s", count, all, err, diff)
		}
		if best, _, _ := e.Rank(strings.Join(query, " "), n); !slices.Equal(best, all[:min(n, len(all))]) {
			t.Fatalf("the best %d are %v, of %v", n, best, all)
		}
	})
}

func TestQuerySyntax(t *testing.T) {
	e := engineOf(t, "", "table hash x y", "hash, table x y", "hash table skip list", "<title>skip</title>list x y")
	for query, want := range map[string][]uint32{
		``:                         nil,
		`"" !?`:                    nil,
		`missing`:                  nil,
		`HASH missing`:             {0, 1, 2},
		`hash table`:               {0, 1, 2},
		`hash_table`:               {1, 2, 0},
		`hash-table`:               {1, 2, 0},
		`"hash table"`:             {1, 2},
		`“hash table” list`:        {2, 1},
		`"hash table" "skip list"`: {2},
		`"hash missing" table`:     nil,
		`"list" table`:             {2, 3},
		`"hash table`:              {0, 1, 2},
		`skip`:                     {3, 2},
	} {
		if got := found(t, e, query); !slices.Equal(got, want) {
			t.Errorf("%s finds %v, want %v", query, got, want)
		}
	}
}

func TestQueriesSplitAsThePagesDid(t *testing.T) {
	pages := []string{"机器交换", "交换机器", "配置交换机。"}
	if got := found(t, engineOf(t, "交换机\n机器\n交换", pages...), "交换机"); !slices.Equal(got, []uint32{1, 2}) {
		t.Errorf("with a list: %v", got)
	}
	byCharacter := engineOf(t, "", pages...)
	if loose, exact := found(t, byCharacter, "交换机"), found(t, byCharacter, `"交换机"`); !slices.Equal(loose, []uint32{1, 2, 0}) || !slices.Equal(exact, []uint32{1, 2}) {
		t.Errorf("without a list: %v, and in quotes %v", loose, exact)
	}
}

func wantFound(t *testing.T, e *Engine, want map[string][]uint32) {
	t.Helper()
	for query, ids := range want {
		if got := found(t, e, query); !slices.Equal(got, ids) {
			t.Errorf("%s finds %v, want %v", query, got, ids)
		}
	}
}

func TestEveryFormIsFoundAndTheTypedOneFirst(t *testing.T) {
	e := engineOf(t, "", "hot backup", "hot backups", "caf\u00e9 noir", "cafe\u0301 noir.", "cafe noir", "APT tool", "ＡＰＴ tool", "one\u200btwo")
	wantFound(t, e, map[string][]uint32{
		"backup":       {0, 1},
		"backups":      {1, 0},
		`"backups"`:    {1},
		`"hot backup"`: {0},
		"CAF\u00c9":    {2, 3, 4},
		"cafe\u0301":   {2, 3, 4},
		"cafe":         {4, 2, 3},
		`"cafe noir"`:  {2, 3, 4},
		"apt":          {5, 6},
		"ＡＰＴ":          {5, 6},
		`"ＡＰＴ tool"`:   {5, 6},
		"two":          {7},
		"onetwo":       nil,
	})
}

func TestFillersDoNotSteer(t *testing.T) {
	e := engineOf(t, "如何\n配置", "<title>create user</title>", "<title>how to do it</title>how do I create a plan, as it's done", "to be or not", "配置", "如何")
	if plain, asked := found(t, e, "create user"), found(t, e, "How do I create a user?"); !slices.Equal(plain, []uint32{0, 1}) || !slices.Equal(asked, plain) {
		t.Errorf("%v, and as a question %v", plain, asked)
	}
	wantFound(t, e, map[string][]uint32{
		"what's a user": {0},
		"be":            {2},
		`"to be"`:       {2},
		"user as":       {0},
		"USER AS":       {0, 1},
		"如何配置":          {3},
	})
}

func TestTheTitleOfThatNameComesFirst(t *testing.T) {
	e := engineOf(t, "", "<title>Backup Manifest Format</title>x x", "<title>Chapter 26. Backup and Restore</title>",
		"<title>SET CONSTRAINTS</title>x", "<title>F.4. Constraints</title>", "<title>SELECT INTO</title>", "<title>SELECT</title>x",
		"<title>CREATE TABLE</title>x", "<title>CREATE TABLE AS</title>", "create table as", "<title>1984 Review</title>", "<title>Review</title>x")
	wantFound(t, e, map[string][]uint32{
		"backups":         {1, 0},
		"constraints":     {3, 2},
		"select":          {5, 4},
		"review":          {10, 9},
		"create table":    {6, 7, 8},
		"create table as": {7, 6, 8},
	})
	if answer := testkit.Must(e.Search("create table as", 1, 10)); len(answer.Missing) > 0 || len(answer.Results) != 3 {
		t.Errorf("%+v", answer)
	}
}

func TestWordsInsideLongerWords(t *testing.T) {
	e := engineOf(t, "无线\n无线网络\n网络\n接口\n微软\n软件", "无线网络接口", "微软件", "work mem, work and mem", "work_mem is one of many other settings")
	wantFound(t, e, map[string][]uint32{
		"无线":       {0},
		"线":        {0},
		`"网络接口"`:   {0},
		`"无线网络接口"`: {0},
		`"无线接口"`:   nil,
		"软件":       {1},
		"work_mem": {3, 2},
		"mem":      {2, 3},
	})
}

func TestMissingWordsAreNamedAndCorrected(t *testing.T) {
	e := engineOf(t, "", "create index", "index inde", "work_mem vacuum 2024")
	for query, want := range map[string]Answer{
		"create indexes": {Total: 2},
		"Create INDX":    {Total: 1, Missing: []string{"indx"}, Suggestion: "Create index"},
		`"craete indx"`:  {Missing: []string{"craete", "indx"}, Suggestion: `"create index"`},
		"vacuun zebra":   {Missing: []string{"vacuun", "zebra"}, Suggestion: "vacuum zebra"},
		"vakkum":         {Missing: []string{"vakkum"}, Suggestion: "vacuum"},
		"work_mme":       {Total: 1, Missing: []string{"work_mme"}, Suggestion: "work_mem"},
		"2025":           {Missing: []string{"2025"}},
		"how to create":  {Total: 1},
		`->> ""`:         {NoWords: true},
	} {
		if diff := cmp.Diff(want, testkit.Must(e.Search(query, 1, 10)), cmpopts.IgnoreFields(Answer{}, "Results")); diff != "" {
			t.Errorf("%s: %s", query, diff)
		}
	}
}

func TestEqualScoresPageStably(t *testing.T) {
	var bodies []string
	for id := range 30 { // each word reaches its pages in another order
		bodies = append(bodies, fmt.Sprint("word", id%3, strings.Repeat(".", id)))
	}
	e := engineOf(t, "", bodies...)
	for _, query := range []string{"word0 word1 word2", "word2 word1 word0"} {
		seen := 0
		for _, page := range []int{1, 2, 3, 4, math.MaxInt} {
			answer, err := e.Search(query, page, 10)
			if err != nil || answer.Total != 30 {
				t.Fatalf("page %d: %d in all, %v", page, answer.Total, err)
			}
			for _, r := range answer.Results {
				if r.URL != sitetest.URL(seen) || r.Rank != seen+1 {
					t.Errorf("page %d has %s at rank %d, want %s", page, r.URL, r.Rank, sitetest.URL(seen))
				}
				seen++
			}
		}
		if seen != 30 {
			t.Errorf("%d results", seen)
		}
	}
}

func TestLimits(t *testing.T) {
	e := engineOf(t, "", "a")
	for _, c := range []struct {
		query         string
		page, perPage int
		want          error
	}{
		{strings.Repeat("a ", MaxWords), 1, MaxPerPage, nil},
		{strings.Repeat("a ", MaxWords+1), 1, 10, ErrInvalid},
		{strings.Repeat("a", MaxBytes+1), 1, 10, ErrInvalid},
		{"a", 0, 10, ErrInvalid},
		{"a", 1, 0, ErrInvalid},
		{"a", 1, MaxPerPage + 1, ErrInvalid},
	} {
		if _, err := e.Search(c.query, c.page, c.perPage); !errors.Is(err, c.want) {
			t.Errorf("%d bytes, page %d of %d: %v", len(c.query), c.page, c.perPage, err)
		}
	}
}

func TestComplete(t *testing.T) {
	e := engineOf(t, "交换机\n防火墙\n配置", "vacuum value values", "values vacuum", "values 配置防火墙", "交换机",
		"work more, work_mem must", "more must pg_hba.conf", "more must come", "come")
	for query, want := range map[string][]string{
		"va":                {"values", "vacuum"},
		"Full VAL":          {"Full values", "Full value"},
		"ＶＡＣ":               {"vacuum"},
		`Full "VAL`:         {`Full "values"`, `Full "value"`},
		`"vacuum v`:         {`"vacuum value"`},
		`"vacuum v"`:        {`"vacuum value"`},
		`"vacuum value" mu`: {`"vacuum value" must`},
		`"配置防`:              {`"配置防火墙"`},
		"work_m":            {"work_mem"},
		"work_":             {"work_mem"},
		"work_mo":           nil,
		"pg_hba.co":         {"pg_hba.conf"},
		"交":                 {"交换机"},
		"配置防火":              {"配置防火墙"},
		"配置va":              {"配置values", "配置vacuum"},
		"x，防\xff防":          {"x，防\xff防火墙"},
		"va ":               nil,
		"zz":                nil,
		"":                  nil,
	} {
		if got := testkit.Must(e.Complete(query, 2)); !slices.Equal(got, want) {
			t.Errorf("%q goes on as %q, want %q", query, got, want)
		}
	}
	if got := testkit.Must(engineOf(t, "", "<p>").Complete("a", 2)); got != nil {
		t.Errorf("an index without words offers %q", got)
	}
}

func TestFormsAddUp(t *testing.T) {
	// Ten of another form weigh as much as seven of the one typed.
	mixed := "backup" + strings.Repeat(" backups", 10)
	typed := "backup" + strings.Repeat(" backup", 7) + " x x x"
	e := engineOf(t, "", "<title>"+mixed+"</title>", "<title>"+typed+"</title>")
	hits, _, err := e.Rank("backup", 2)
	if err != nil || len(hits) != 2 || hits[0].Score-hits[1].Score > 1e-5 {
		t.Errorf("%v, %v", hits, err)
	}
}

func TestUnlistedPagesChangeNoScore(t *testing.T) {
	pages := []string{"hash table", "hash of a list"}
	padded := append(slices.Clone(pages), pages[0], "<meta name=robots content=noindex>hash hash hash hash hash")
	want, _, _ := engineOf(t, "", pages...).Rank("hash", 10)
	if got, _, _ := engineOf(t, "", padded...).Rank("hash", 10); len(got) != 2 || !slices.Equal(got, want) {
		t.Errorf("%v, want %v", got, want)
	}
}

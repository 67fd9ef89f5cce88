package main

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/marrow/marrow/internal/testkit"
	"github.com/marrow/marrow/recommend"
)

func file(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "rows.txt")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func output(t *testing.T, o options) string {
	t.Helper()
	var out strings.Builder
	if err := run(&out, o); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func wantAll(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("no %q in:\n%s", part, got)
		}
	}
}

func TestCatalogue(t *testing.T) {
	wantAll(t, output(t, options{}), "made-up", "Listeners most like night-owl", "Songs most like Neon Underpass",
		"1. Midnight Arcade", "similar listeners: commuter (loved)", "despite Rust and Thunder (skipped)")
}

const clean = "1\t10\t5\n1\t11\t4\n2\t10\t4\n2\t12\t3\n3\t11\t-1\n3\t12\t1\n"

func TestFilesAsPeopleSaveThem(t *testing.T) {
	want := output(t, options{ratings: file(t, clean)})
	commas := strings.ReplaceAll(clean, "\t", ",")
	for name, text := range map[string]string{
		"commas":           commas,
		"semicolons":       strings.NewReplacer("\t", ";", "\n", ",0\n").Replace(clean),
		"windows":          "\ufeffuserID,artistID,rating\r\n" + strings.ReplaceAll(commas, "\n", ".0\r\n\r\n"),
		"title":            "My ratings,,\n,,\nuser,song,score\n" + commas + ",,\n",
		"one unknown name": "user,song,wie gut\n" + commas,
		"quotes":           `"` + strings.NewReplacer(",", `","`, "\n", "\"\n\"").Replace(strings.TrimSpace(commas)) + `"`,
		"other order":      "score,user,song\n5,1,10\n4,1,11\n4,2,10\n3,2,12\n-1,3,11\n1,3,12\n",
	} {
		if diff := cmp.Diff(want, output(t, options{ratings: file(t, text)})); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

func TestErrorsNameTheirCause(t *testing.T) {
	for _, c := range []struct {
		options
		want string
	}{
		{options{ratings: file(t, clean+"4\t10\t6\n")}, "rows.txt:7: the score 6 is not from -1 to 5"},
		{options{ratings: file(t, clean+"4\t10\t261\n")}, "rows.txt:7: the score 261"},
		{options{ratings: file(t, "4\t10\t4.3\n"+clean)}, `rows.txt:1: the score 4.3 is neither`},
		{options{ratings: file(t, "wer,was,wie gut\n1,2,3\n")}, "-columns"},
		{options{ratings: file(t, "user,song,timestamp\n1,2,900000000\n"), plays: true}, "cannot tell which column is the plays"},
		{options{ratings: file(t, "user,song,Play count\n1,2,3\n")}, "counts plays; add -plays"},
		{options{ratings: file(t, "a,x,love\na,y,hum\n")}, `rows.txt:2: the score "hum" is not a number; want -1 to 5, or repeat`},
		{options{ratings: file(t, clean), names: file(t, "Rain,10\n")}, "-name-columns"},
		{options{ratings: file(t, clean), song: "99"}, `no rated song has the id or name "99"`},
		{options{ratings: file(t, clean), names: file(t, "10,Rain\n11,Rain\n"), song: "rain"}, `ids ["10" "11"]`},
		{options{ratings: file(t, clean+"\n4\t10\n")}, "rows.txt:8: the score is missing"},
		{options{ratings: file(t, clean), plays: true}, "rows.txt:5: the number of plays -1 is not"},
		{options{ratings: file(t, "1,2,3\n1,3,2.5\n"), plays: true}, `rows.txt:2: the plays "2.5" is not a whole number`},
		{options{ratings: file(t, "1,2,3\n1,3,1e300\n"), plays: true}, `rows.txt:2: the plays "1e300" is not`},
		{options{ratings: file(t, "1,2,-0.5\n")}, "is neither"},
		{options{ratings: file(t, clean), names: file(t, "10,Caf\xe9\n")}, "rows.txt:1: this is not UTF-8"},
		{options{ratings: file(t, "1,2,0\n")}, "every song is unheard"},
		{options{ratings: file(t, clean), user: "9"}, `the user "9" has no ratings`},
		{options{ratings: file(t, clean), test: file(t, "9,10,1\n")}, "none of its users"},
		{options{test: file(t, clean)}, "need -ratings"},
	} {
		var out strings.Builder
		if err := run(&out, c.options); err == nil || !strings.Contains(err.Error(), c.want) || out.Len() > 0 {
			t.Errorf("printed %q and got %v, want an error with %q", &out, err, c.want)
		}
	}
}

func TestRatingsOfEachKind(t *testing.T) {
	for o, want := range map[options]string{
		{ratings: "testdata/music-double-colon.dat"}:                                              "1/10:5 1/11:3 2/10:4",
		{ratings: "testdata/music-half-stars.csv"}:                                                "1/10:4 1/11:5",
		{ratings: "testdata/music-movie-first.csv"}:                                               "1/10:5 1/11:4 1/12:3 2/10:5",
		{ratings: "testdata/music-pandas-index.csv"}:                                              "1/10:5 1/11:4 2/10:3",
		{ratings: file(t, "1\t10\t0.5\t900000000\n")}:                                             "1/10:1",
		{ratings: file(t, "was,wer,wie\n10,1,3\n"), columns: "wer,was,wie"}:                       "1/10:3",
		{ratings: file(t, "a,p,repeat\na,q,Love\na,r,save\na,s,search\na,t,finish\na,u,skip\n")}:  "a/p:5 a/q:4 a/r:3 a/s:2 a/t:1 a/u:-1",
		{ratings: file(t, "timestamp,user,track,action\n1,a,p,skip\n2,a,p,love\n3,a,p,finish\n")}: "a/p:-1 a/p:4 a/p:4",
	} {
		var got []string
		for _, r := range testkit.Must(readRatings(o.ratings, o)) {
			got = append(got, fmt.Sprintf("%s/%s:%d", r.User, r.Song, r.Score))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%+v: got %v, want %s", o, got, want)
		}
	}
}

func TestNamesAndChosenSong(t *testing.T) {
	const ratings = "testdata/music-double-colon.dat"
	wantAll(t, output(t, options{ratings: ratings, names: "testdata/music-names-pipes.item", song: "second film (1996)"}),
		"Songs most like Second Film (1996) (1: saved)", "  First Film (1995)\n")
	for _, names := range []string{
		"10|Rain|01-Jan-1995||http://example.com/?a,b|0\n11|Caf\xe9, Le (1996)|||http://example.com/|1\n",
		"10::Rain::Comedy|Drama\n11::Caf\xe9, Le (1996)::Action|War\n",
		"10::Rain::Comedy|Drama\n11::Café, Le (1996)::Action|War\n",
		"movieId,title,genres\r\n10,Rain,Comedy|Drama\r\n11,\"Café, Le (1996)\",Action|War\r\n",
		"id;song\n10;Rain\n11;Café, Le (1996)\n",
	} {
		wantAll(t, output(t, options{ratings: ratings, names: file(t, names), song: "11"}), "Songs most like Café, Le (1996) (", "  Rain\n")
	}
}

func TestLastFMNames(t *testing.T) {
	names := testkit.Must(readNames(options{names: testkit.Data(t, "lastfm/artists.tsv")}, []rating{{Song: "1"}}))
	if len(names) != 17_632 || names["1686"] != `"Weird Al" Yankovic` {
		t.Errorf("%d names, and 1686 is %q", len(names), names["1686"])
	}
}

func TestNamesStayText(t *testing.T) {
	names := file(t, "id,name,url\n10,\"Rain, Again\",x\n12,Bell\x1b[2J,y\n")
	wantAll(t, output(t, options{ratings: file(t, clean), names: names}), "Songs most like Rain, Again", `1. "Bell\x1b[2J"`)
}

func TestScorePlays(t *testing.T) {
	got := scorePlays([]row{{"a", "10", 7}, {"a", "9", 7}, {"b", "9", 1}, {"a", "8", 5}, {"a", "7", 0}, {"a", "8", 5}})
	want := []row{{"a", "10", 2}, {"a", "9", 4}, {"b", "9", 5}, {"a", "8", 5}}
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

// User 1 is offered 12 alone, which is one of their two songs. User 9 is unknown.
func TestFiguresByHand(t *testing.T) {
	got := output(t, options{ratings: file(t, clean), test: file(t, "1,12,3\n1,99,3\n9,10,3\n")})
	want := fmt.Sprintf("precision@10 0.0500\nrecall@10 0.2500\nnDCG@10 %.4f\n", 1/(1+1/math.Log2(3))/2)
	if got != want {
		t.Errorf("got:\n%swant:\n%s", got, want)
	}
}

func TestLastFMQuality(t *testing.T) {
	ratings := testkit.Must(readRatings(testkit.Data(t, "lastfm/train.tsv"), options{}))
	for basis, least := range map[recommend.Basis]float64{recommend.Both: 0.225, recommend.Users: 0.215, recommend.Songs: 0.220} {
		m := testkit.Must(recommend.New[string, string](recommend.Config{Basis: basis}))
		for _, r := range ratings {
			testkit.Must(m.Rate(r.User, r.Song, r.Score))
		}
		q := evaluate(m, testkit.Must(readHeldOut(m, options{test: testkit.Data(t, "lastfm/test.tsv")})))
		t.Logf("basis %d: %+v", basis, q)
		if q.ndcg < least {
			t.Errorf("basis %d: nDCG@10 is %.4f, want at least %.3f", basis, q.ndcg, least)
		}
	}
}

func TestLastFMQualityOfFactors(t *testing.T) {
	got := output(t, options{ratings: testkit.Data(t, "lastfm/train.tsv"), test: testkit.Data(t, "lastfm/test.tsv"), factors: true})
	t.Log(got)
	var q quality
	testkit.Must(fmt.Sscanf(got, "precision@10 %f\nrecall@10 %f\nnDCG@10 %f\n", &q.precision, &q.recall, &q.ndcg))
	if q.ndcg < 0.258 {
		t.Errorf("nDCG@10 is %.4f, want at least 0.258", q.ndcg)
	}
}

func TestCatalogueWithFactors(t *testing.T) {
	got := output(t, options{factors: true})
	wantAll(t, got, "Midnight Arcade", "similar listeners: commuter (loved)", "despite Rust and Thunder (skipped)")
	if got == output(t, options{}) {
		t.Error("-factors changes nothing")
	}
}

func TestProgressLine(t *testing.T) {
	for delay, want := range map[time.Duration]string{time.Hour: "", 0: "\rTraining: round 1 of 2\rTraining: round 2 of 2\n"} {
		var out strings.Builder
		progress := progressLine(&out, delay)
		progress(1, 2)
		progress(2, 2)
		if out.String() != want {
			t.Errorf("after %v: got %q, want %q", delay, &out, want)
		}
	}
}

func TestLastFMPlaysGiveItsScores(t *testing.T) {
	want := map[rating]bool{}
	for _, name := range []string{"lastfm/train.tsv", "lastfm/test.tsv"} {
		for _, r := range testkit.Must(readRatings(testkit.Data(t, name), options{})) {
			want[r] = true
		}
	}
	got := testkit.Must(readRatings(testkit.Data(t, "lastfm/user_artists.dat.gz"), options{plays: true}))
	if len(got) != len(want) {
		t.Errorf("got %d ratings, want %d", len(got), len(want))
	}
	if i := slices.IndexFunc(got, func(r rating) bool { return !want[r] }); i >= 0 {
		t.Errorf("%+v is not among the reference scores", got[i])
	}
}

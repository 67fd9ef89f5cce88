package main

import (
	"archive/zip"
	"bytes"
	"errors"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/marrow/marrow/internal/testkit"
)

func saved(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

func output(o options) string {
	var out strings.Builder
	if err := run(&out, o); err != nil {
		return "error: " + err.Error()
	}
	return out.String()
}

func TestSample(t *testing.T) {
	for o, want := range map[options]string{
		{km: math.Inf(1), n: 1}:     "Near Paris, FR (48.86,2.35):\n     17.4 km  Versailles, FR (48.8,2.13)\n",
		{near: "-18, 180", km: 700}: "Near -18,180:\n    165.7 km  Suva, FJ (-18.14,178.44)\n    612.3 km  Nuku'alofa, TO (-21.14,-175.2)\n",
		{near: "SÃO PAULO", km: 5}:  "Near São Paulo, BR (-23.55,-46.63):\n  no other place\n",
	} {
		if got := output(o); got != want {
			t.Errorf("%+v:\n%s\nwant\n%s", o, got, want)
		}
	}
}

// Made-up places in the 19 columns of GeoNames.
const dump = "1\tÅby\tAby\tAaby,Oby\t0\t1\tP\tPPL\tAA\t\t01\t\t\t\t200\t\t5\tEtc/UTC\t2020-01-01\n" +
	"2\t\"Old\" Town\t\"Old\" Town\t\t0\t2\tP\tPPL\tAA\t\t01\t\t\t\t50\t\t5\tEtc/UTC\t2020-01-01\n" +
	"3\tÅby\tAby\t\t0\t2.5\tP\tPPL\tBB\t\t01\t\t\t\t900\t\t5\tEtc/UTC\t2020-01-01\n"

func TestGeoNames(t *testing.T) {
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	_, readmeErr := io.WriteString(testkit.Must(w.Create("readme.txt")), "About this dump")
	_, dumpErr := io.WriteString(testkit.Must(w.Create("AA.txt")), dump)
	if err := errors.Join(readmeErr, dumpErr, w.Close()); err != nil {
		t.Fatal(err)
	}
	for _, path := range []string{saved(t, "AA.txt", dump), saved(t, "AA.zip", archive.String())} {
		for near, want := range map[string]string{
			"aby":     "Near Åby, BB (0,2.5), the most populous of 2 with that name:\n     55.6 km  \"Old\" Town, AA (0,2)\n",
			"Åby, aa": "Near Åby, AA (0,1):\n    111.2 km  \"Old\" Town, AA (0,2)\n",
		} {
			if got := output(options{places: path, near: near, km: 500, n: 1}); got != want {
				t.Errorf("%s near %s:\n%s\nwant\n%s", path, near, got, want)
			}
		}
	}
}

func TestLayouts(t *testing.T) {
	const want = "Near A (1.5,2):\n    111.2 km  B, east (1.5,3)\n"
	for _, content := range []string{
		"A,1.5,2\n\"B, east\",1.5,3",
		"\ufeffMy places\r\n\r\nName;Lat;Lng\r\nA;1,5;2\r\nB, east;1,5;3\r\n",
		"longitude\tlatitude\tcity\n2\t1.5\tA\n3\t1.5\tB, east\n",
		"7\tA\t1.5\t2\n8\tB, east\t1.5\t3\n",
		"A\t1.5\t2\t35\nB, east\t1.5\t3\t60\n", // with an elevation
	} {
		if got := output(options{places: saved(t, "places.txt", content), km: 500}); got != want {
			t.Errorf("%q:\n%s", content, got)
		}
	}
}

func TestColumnsAreFoundByName(t *testing.T) {
	for o, want := range map[options]string{
		{places: "testdata/nearby-lon-lat.csv", near: "48.86,2.35"}:                     "Near 48.86,2.35:\n      2.4 km  Paris Nord (48.881,2.355)\n",
		{places: "testdata/nearby-unknown-name-column.csv"}:                             "Near Alpha (9.95,-9.7):\n    392.6 km  Beta (6.43,-9.43)\n",
		{places: saved(t, "a", "stop,country,lon,lat\nA,FR,2,1\n")}:                     "Near A, FR (1,2):",
		{places: saved(t, "a", "stop,east,north\nA,2,1\n"), columns: "stop,north,east"}: "Near A (1,2):",
		{places: saved(t, "a", "A,2,1\n"), columns: "1,3,2"}:                            "Near A (1,2):",
		{places: saved(t, "a", "stop,east,north\nA,2,1\n")}:                             "-columns",
		{places: saved(t, "a", "stop,line,lat,lon\nA,red,1,2\n")}:                       "cannot tell which column is the name",
		{places: saved(t, "a", "lat,lon,population\n1,2,300\n")}:                        "cannot tell which column is the name",
		{places: saved(t, "a", "zip,lat,lng\n10001,40.7,-74\n")}:                        "Near 10001 (40.7,-74):",
		{places: saved(t, "a", "lat,lon,elevation\n1,2,30\n")}:                          "cannot tell which column is the name",
		{places: saved(t, "a", "name,lat,elevation\nA,1,30\n")}:                         "cannot tell which column is the longitude",
		{places: saved(t, "a", "name,depth,lon\nA,30,2\n")}:                             "cannot tell which column is the latitude",
		{places: saved(t, "a", "48.8,2.3,35\n")}:                                        "in doubt",
		{places: saved(t, "a", "1,12,48.8,2.3\n")}:                                      "in doubt",
		{places: saved(t, "a", "Paris,48,88,2,35\n")}:                                   "in doubt",
		{places: saved(t, "a", "1,12,48.8,2.3\n"), columns: "2,3,4"}:                    "Near 12 (48.8,2.3):",
		{places: saved(t, "a", "Paris,France,48,2\n")}:                                  "-columns",
	} {
		o.km = 500
		if got := output(o); !strings.Contains(got, want) {
			t.Errorf("%+v:\n%s\nwant\n%s", o, got, want)
		}
	}
}

func TestErrorsNameTheCause(t *testing.T) {
	for _, c := range []struct{ content, near, want string }{
		{"A,1,2\nB,-118.2,34\n", "", "places.csv:2: latitude -118.2, longitude 34 is off the globe"},
		{"A,1,2\nB,NaN,3\nC,1,1\n", "", `places.csv:2: the latitude "NaN" is not a number`},
		{"A,1,2,35\nB,1,3,60\n,1,4,20\n", "", "places.csv:3: the name is missing"},
		{"", "", "no rows of name, latitude, longitude"},
		{"A,1,2\nA,3,4\n", "a", "2 places are called \"a\"; give the coordinates of one\n  A (1,2)\n  A (3,4)"},
		{"New Town,1,2\n", "town", "48.86,2.35\n  New Town (1,2)"},
		{"A,1,2\n", "91,0", "-near: latitude 91"},
	} {
		if got := output(options{places: saved(t, "places.csv", c.content), near: c.near}); !strings.Contains(got, c.want) {
			t.Errorf("%q near %q: %s", c.content, c.near, got)
		}
	}
	if got := output(options{km: math.NaN()}); !strings.Contains(got, "0 or more") {
		t.Errorf("-km NaN: %s", got)
	}
}

func TestCitiesOfTheWorld(t *testing.T) {
	got := output(options{places: testkit.Data(t, "places/cities.tsv.gz"), near: "London", km: math.Inf(1)})
	if !strings.HasPrefix(got, "Near London, GB") || strings.Count(got, "\n") != 32_847 {
		t.Errorf("%d lines: %.200s", strings.Count(got, "\n"), got)
	}
}

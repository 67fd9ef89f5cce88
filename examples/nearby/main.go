// Nearby lists the places nearest to a point or to a named place.
//
//	go run ./examples/nearby                                  a small sample of cities
//	go run ./examples/nearby -near -18,180 -km 1000           around a latitude and longitude
//	go run ./examples/nearby -places cities15000.zip -near "London, CA" -n 20
//
// The file is a GeoNames dump (https://www.geonames.org), or has rows of either
//
//	name, latitude, longitude
//	id, name, latitude, longitude, and perhaps country, population
//
// in decimal degrees. A header that names the columns may put them in any order,
// and titles may stand above it. Where its names are not the usual ones, choose
// the columns with -columns stop,north,east or, by position, -columns 1,3,2.
//
// Files are UTF-8, with tabs, commas, semicolons, | or :: between the fields.
// Quotes, blank rows, gzip (FILE.gz) and GeoNames's zip files are all fine.
//
// Case does not count in a name, and a country may follow it after a comma. Of
// several places with one name the most populous is meant; if the file cannot
// tell which that is, nearby lists them and stops.
package main

import (
	"bufio"
	"errors"
	"flag"
	"fmt"
	"io"
	"math"
	"os"

	"github.com/marrow/marrow/geohash"
)

type options struct {
	places, columns, near string
	km                    float64
	n                     int
}

func main() {
	var o options
	flag.StringVar(&o.places, "places", "", "`file` of name, latitude, longitude, or a GeoNames dump (default: a small sample)")
	flag.StringVar(&o.columns, "columns", "", "the `name,latitude,longitude` columns: names in the header, or positions from 1")
	flag.StringVar(&o.near, "near", "", "a `place`: its name, or latitude,longitude (default: the file's first)")
	flag.Float64Var(&o.km, "km", math.Inf(1), "look no further than this")
	flag.IntVar(&o.n, "n", 10, "list at most this many places; 0 for all")
	flag.Parse()
	if flag.NArg() > 0 {
		fmt.Fprintf(os.Stderr, "nearby: unexpected argument %q; use -places FILE, and -near PLACE in quotes\n", flag.Arg(0))
		os.Exit(2)
	}
	out := bufio.NewWriter(os.Stdout)
	if err := errors.Join(run(out, o), out.Flush()); err != nil {
		fmt.Fprintln(os.Stderr, "nearby:", err)
		os.Exit(1)
	}
}

func run(w io.Writer, o options) error {
	if !(o.km >= 0) || o.n < 0 {
		return fmt.Errorf("-km %v and -n %d must both be 0 or more", o.km, o.n)
	}
	a, err := readAtlas(o.places, o.columns)
	if err != nil {
		return err
	}
	from, err := a.locate(o.near)
	if err != nil {
		return err
	}
	hits, err := a.index.Nearest(from.point, o.km*geohash.Kilometer)
	if err != nil {
		return err
	}

	fmt.Fprintf(w, "Near %s:\n", from.title)
	listed := 0
	for hit := range hits {
		if hit.Key == from.place {
			continue
		}
		fmt.Fprintf(w, "%9.1f km  %s\n", hit.Distance/geohash.Kilometer, a.describe(hit.Key))
		listed++
		if listed == o.n {
			break
		}
	}
	if listed == 0 {
		fmt.Fprintln(w, "  no other place")
	}
	return nil
}

package main

import (
	"archive/zip"
	_ "embed"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"github.com/marrow/marrow/examples/internal/table"
	"github.com/marrow/marrow/examples/internal/text"
	"github.com/marrow/marrow/geohash"
	"github.com/marrow/marrow/geohash/geoset"
)

//go:embed places.csv
var sample string

// Indexes into the columns of placeFormat.
const (
	name = iota
	latitude
	longitude
	country
	population
	asciiName
)

var placeFormat = table.Format{
	Columns: []table.Column{
		name:      {Names: "name placename stopname stationname station airport cityname city place town location title label", Kind: table.Name},
		latitude:  {Names: "latitude lat latitudedeg decimallatitude stoplat y", Kind: table.Coordinate},
		longitude: {Names: "longitude lon lng long longitudedeg decimallongitude stoplon x", Kind: table.Coordinate},
	},
	Optional: []table.Column{{Names: "countrycode country"}, {Names: "population pop"}, {Names: "asciiname cityascii"}},
	Order:    placeOrder,
}

// inDoubt matches a row, with tabs between its fields, in which the second and
// third need not be the latitude and the longitude.
var inDoubt = regexp.MustCompile(`^-?\d+[.,]\d*[1-9]\d*\t` + // latitude, longitude, elevation
	`|^\d+\t\d+\t[^\t]+\t-?\d` + // id, a number for a name, latitude, longitude
	`|^[^\t]*\t-?\d+\t\d+\t-?\d+\t\d+(\t|$)`) // decimal commas between commas

// placeOrder tells the three kinds of file with no header apart by their first row,
// or returns nil if its numbers could as well be other columns.
func placeOrder(first []string) []int {
	const geoNamesFields = 19
	hasID := len(first) > 3 && isID(first[0]) && strings.ContainsFunc(first[1], unicode.IsLetter)
	switch {
	case hasID && len(first) == geoNamesFields:
		return []int{name: 2, latitude: 5, longitude: 6, country: 9, population: 15, asciiName: 3}
	case hasID:
		return []int{name: 2, latitude: 3, longitude: 4, country: 5, population: 6}
	case inDoubt.MatchString(strings.Join(first, "\t")):
		return nil
	}
	return []int{name: 1, latitude: 2, longitude: 3}
}

// isID is true of "490", "P17" and "CDG", but not of a name such as "Paris".
func isID(field string) bool {
	return !strings.Contains(field, " ") && (strings.ContainsAny(field, "0123456789") || len(field) <= 4 && strings.Trim(field, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") == "")
}

type place struct {
	name, asciiName, country string
	population               float64 // 0 if unknown
}

// An atlas keys its index by position in places, since names repeat.
type atlas struct {
	places []place
	index  geoset.Index[int]
}

func readAtlas(path, columns string) (*atlas, error) {
	format := placeFormat
	format.Chosen = columns
	a := new(atlas)
	switch {
	case path == "":
		return a, format.Read("the sample", strings.NewReader(sample), a.add)
	case strings.EqualFold(filepath.Ext(path), ".zip"):
		return a, a.readZip(path, format)
	}
	return a, format.ReadFile(path, a.add)
}

// readZip reads an archive as GeoNames makes them: one file, and maybe a readme.
func (a *atlas) readZip(path string, format table.Format) (err error) {
	archive, err := zip.OpenReader(path)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	defer func() { err = errors.Join(err, archive.Close()) }()
	var files []*zip.File
	for _, f := range archive.File {
		if !strings.EqualFold(f.Name, "readme.txt") {
			files = append(files, f)
		}
	}
	if len(files) != 1 {
		return fmt.Errorf("%s: holds %d files; unpack the one with the places", path, len(files))
	}
	r, err := files[0].Open()
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return errors.Join(format.Read(path, r, a.add), r.Close())
}

func (a *atlas) add(row table.Row) error {
	lat, err := row.Float(latitude)
	if err != nil {
		return err
	}
	lon, err := row.Float(longitude)
	if err != nil {
		return err
	}
	_, _, err = a.index.Set(len(a.places), geohash.Point{Lat: lat, Lon: lon})
	if err != nil {
		return offGlobe(lat, lon)
	}
	// Clones, or each name would keep its whole line in memory.
	p := place{name: strings.Clone(row.Text(name)), country: strings.Clone(row.Text(country))}
	if ascii := row.Text(asciiName); ascii != p.name {
		p.asciiName = strings.Clone(ascii)
	}
	// The population only chooses among namesakes, so an odd one counts as unknown.
	if people, err := strconv.ParseFloat(row.Text(population), 64); err == nil && people > 0 {
		p.population = people
	}
	a.places = append(a.places, p)
	return nil
}

func offGlobe(lat, lon float64) error {
	return fmt.Errorf("latitude %v, longitude %v is off the globe; want a latitude within ±90, then a longitude within ±180", lat, lon)
}

func (a *atlas) describe(i int) string {
	label := a.places[i].name
	if country := a.places[i].country; country != "" && country != label {
		label += ", " + country
	}
	p, _ := a.index.Get(i)
	return fmt.Sprintf("%s (%s)", text.Printable(label), coordinates(p))
}

func coordinates(p geohash.Point) string {
	return strconv.FormatFloat(p.Lat, 'f', -1, 64) + "," + strconv.FormatFloat(p.Lon, 'f', -1, 64)
}

package geohash_test

import (
	"fmt"
	"log"

	"github.com/marrow/marrow/geohash"
)

// A cell and its neighbours are the prefixes to look up in a database that is
// indexed by geohash.
func Example() {
	cell, err := geohash.CellOf(geohash.Point{Lat: 48.8566, Lon: 2.3522}, 25)
	if err != nil {
		log.Fatal(err)
	}
	prefixes := []string{cell.String()}
	for neighbor := range cell.Neighbors() {
		prefixes = append(prefixes, neighbor.String())
	}
	fmt.Println(prefixes)
	// Output: [u09tv u09wj u09wn u09ty u09tw u09tt u09ts u09tu u09wh]
}

func ExampleParse() {
	cell, err := geohash.Parse("u09")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(cell.Center())
	fmt.Println(cell.Bounds())
	fmt.Println(cell.Parent(cell.Bits() - 5))
	// Output:
	// {48.515625 2.109375}
	// {47.8125 1.40625} {49.21875 2.8125}
	// u0 true
}

func ExampleDistance() {
	paris, london := geohash.Point{Lat: 48.8566, Lon: 2.3522}, geohash.Point{Lat: 51.5074, Lon: -0.1278}
	fmt.Printf("%.0f km\n", geohash.Distance(paris, london)/geohash.Kilometer)
	// Output: 344 km
}

// ZADD with this score does what GEOADD does, and ZSCORE leads back to the
// answers of GEOPOS and GEOHASH.
func ExampleRedisScore() {
	score, err := geohash.RedisScore(geohash.Point{Lat: 38.115556, Lon: 13.361389})
	if err != nil {
		log.Fatal(err)
	}
	position, err := geohash.FromRedisScore(score)
	if err != nil {
		log.Fatal(err)
	}
	hash, err := geohash.Encode(position, 10)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.0f %.7f %s\n", score, position, hash+"0")
	// Output: 3479099956230698 {38.1155564 13.3613893} sqc8b49rny0
}

// A database that keeps each driver's geohash finds those within 4.5 km with one
// prefix query for each cell, and then a check of the distance.
func ExampleCover() {
	stockholm := geohash.Point{Lat: 59.33, Lon: 18.07}
	cells, err := geohash.Cover(stockholm, 4.5*geohash.Kilometer, 32)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(len(cells), "prefixes, from", cells[0], "to", cells[len(cells)-1])
	// Output: 32 prefixes, from u6sc3g to u6scs
}

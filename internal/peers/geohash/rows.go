// Package geohash compares marrow's geohash with mmcloughlin/geohash, and geoset
// with the cells of golang/geo's s2 over a sorted array.
package geohash

import (
	"github.com/golang/geo/s2"
	peer "github.com/mmcloughlin/geohash"

	"github.com/marrow/marrow/geohash"
	"github.com/marrow/marrow/internal/peers/measure"
	"github.com/marrow/marrow/internal/testkit"
)

const million = 1_000_000

// Rows lists the comparisons.
var Rows = []measure.Row{
	{
		Package: "geohash", Work: "encode to a string; 12 characters", Peer: "mmcloughlin/geohash",
		Size: 10_000, Ours: encode, Theirs: peerEncode, Agree: sameHashes,
	},
	{
		Package: "geohash", Work: "decode a string; 12 characters", Peer: "mmcloughlin/geohash",
		Size: 10_000, Ours: decode, Theirs: peerDecode, Agree: sameCenters,
	},
	radius("1 km", 1000, s2.Cap.CellUnionBound),
	radius("10 km", 10_000, byFour),
	{Package: "geoset", Work: "ten nearest; 1M clustered points", Size: million, Other: million / 10, Ours: nearest},
	{Package: "geoset", Work: "move a point up to 50 m; 1M clustered points", Size: million, Other: million / 10, Ours: step},
	{Package: "geoset", Work: "move a point anywhere; 1M clustered points", Size: million, Other: million / 10, Ours: jump},
	{
		Package: "geoset", Work: "memory; 1M clustered points, int64 keys, each moved once", Unit: "B/point",
		Size: million, Other: million / 10, Rounds: 1, Ours: memory,
	},
}

func clustered(seed uint64, n int) []geohash.Point {
	points := make([]geohash.Point, n)
	for i, p := range testkit.ClusteredPoints(seed, n) {
		points[i] = geohash.Point(p)
	}
	return points
}

// Both sides keep their strings, so both pay to allocate them.

func encode(n int) measure.Round {
	points, hashes := clustered(1, n), make([]string, n)
	return measure.Timed(n, func() int {
		for i, p := range points {
			hashes[i] = testkit.Must(geohash.Encode(p, 12))
		}
		return len(hashes[0])
	})
}

func peerEncode(n int) measure.Round {
	points, hashes := clustered(1, n), make([]string, n)
	return measure.Timed(n, func() int {
		for i, p := range points {
			hashes[i] = peer.Encode(p.Lat, p.Lon)
		}
		return len(hashes[0])
	})
}

func hashesOf(n int) (hashes []string) {
	for _, p := range clustered(1, n) {
		hashes = append(hashes, peer.Encode(p.Lat, p.Lon))
	}
	return hashes
}

func sameHashes(n int) error {
	var ours []string
	for _, p := range clustered(1, n) {
		ours = append(ours, testkit.Must(geohash.Encode(p, 12)))
	}
	return measure.Same(ours, hashesOf(n))
}

func sameCenters(n int) error {
	var ours, theirs []geohash.Point
	for _, hash := range hashesOf(n) {
		lat, lon := peer.DecodeCenter(hash)
		ours = append(ours, testkit.Must(geohash.Parse(hash)).Center())
		theirs = append(theirs, geohash.Point{Lat: lat, Lon: lon})
	}
	return measure.Same(ours, theirs)
}

func decode(n int) measure.Round {
	hashes := hashesOf(n)
	return measure.Timed(n, func() int {
		var sum float64
		for _, hash := range hashes {
			p := testkit.Must(geohash.Parse(hash)).Center()
			sum += p.Lat + p.Lon
		}
		return int(sum)
	})
}

// peerDecode takes the centre, as we do, and not the slower rounded point.
func peerDecode(n int) measure.Round {
	hashes := hashesOf(n)
	return measure.Timed(n, func() int {
		var sum float64
		for _, hash := range hashes {
			lat, lon := peer.DecodeCenter(hash)
			sum += lat + lon
		}
		return int(sum)
	})
}

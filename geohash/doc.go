// Package geohash names the cells of a grid over the globe, as geohash strings
// or as integers, measures distances, and converts to and from the scores under
// which Redis's GEO commands keep positions.
//
// A geohash halves the globe again and again, by longitude and by latitude in
// turn, and notes with one bit which half holds the point. Five bits make a
// character, so a longer hash is a smaller cell inside the shorter one:
//
//	 90 +---------+---------+
//	    |   01    |   11    |      Paris is 11010 00000 01001 ...
//	  0 +---------+---------+                 u     0     9
//	    |   00    |   10    |
//	-90 +---------+---------+
//	  -180        0        180
//
//	characters   bits   width × height at the equator
//	3            15     156 × 156 km
//	5            25     4.9 × 4.9 km
//	7            35     153 × 153 m
//	9            45     4.8 × 4.8 m
//	12           60     3.7 × 1.9 cm
//
// A cell holds its south and west edges. Latitude 90 and longitude 180 belong to
// the last row and column, so (90, 180) is "zzzzz" and (-90, -180) is "00000".
// Neighbours wrap around at the antimeridian, but never over a pole.
//
// Two points can be close and share no prefix, and a cell with its neighbours need
// not hold a circle, since cells narrow toward the poles. To find what is near a
// point, use the geoset package in memory, and [Cover] for hashes in a database.
//
// All operations but Cover take constant time, and allocate only to return text or
// an error. All types are plain values that goroutines may share.
//
// The geohash is Gustavo Niemeyer's (2008), and follows the curve of G. M.
// Morton (1966).
package geohash

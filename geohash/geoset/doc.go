// Package geoset keeps keyed points that come, move and go, and finds those
// near a place. It does what Redis's GEO commands do:
//
//	GEOADD, ZREM                    Set, Delete
//	GEOPOS                          Get
//	GEODIST                         Get twice, and geohash.Distance
//	GEOSEARCH BYRADIUS, GEORADIUS   Within; with ASC, COUNT or WITHDIST, Nearest
//	GEOSEARCH BYBOX                 WithinBox
//	FROMMEMBER, GEORADIUSBYMEMBER   Get, and then a search
//
// WithinBounds, for the viewport of a map, has no command in Redis.
//
// Unlike Redis, an Index holds the whole globe, gives positions back exactly as
// they were set, and never misses a point at a pole or the antimeridian: a
// search finds just what a scan with [geohash.Distance] would. Points travel to
// and from Redis as a sorted set, through [geohash.RedisScore] and the zset
// package. Redis searches the rounded positions of [geohash.FromRedisScore], so
// set those to get its answers to the last digit.
//
// The points lie in the leaves of a binary tree, and a hash table leads from a
// key to its slot. Like a geohash, the tree halves by longitude and latitude,
// but only where points crowd, and it skips the halvings that part nothing:
//
//	+-----------+-----+-----+
//	|           | . . |.:|::|     each leaf has up to 128 points,
//	|  .        +-----+--+--+     and each node knows the box around its own
//	|        .  |  .     .  |
//	+-----------+-----------+
//
// Get, and a Set that moves a point within its leaf, take constant time. Other
// writes walk down the tree, whose depth depends on how the points crowd and not
// on their order; it is usually the logarithm of their number. A search tests only
// the points of the leaves that its edge crosses, and nearly all of those without
// trigonometry. Any number of keys may share one point at no extra cost. Memory
// shrinks as points are deleted.
//
// Any number of goroutines may read an Index at once, and a search is a read. A
// write needs the caller's lock.
//
// Nearest is the best-first search of Hjaltason and Samet, "Distance Browsing in
// Spatial Databases" (1999).
package geoset

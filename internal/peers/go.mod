module github.com/marrow/marrow/internal/peers

go 1.26.0

require (
	github.com/RoaringBitmap/roaring/v2 v2.30.0
	github.com/apache/datasketches-go v0.0.0-20240723070244-57d8af6c2e71
	github.com/axiomhq/hyperloglog v0.3.0
	github.com/bits-and-blooms/bitset v1.30.0
	github.com/bits-and-blooms/bloom/v3 v3.7.2
	github.com/bytedance/gopkg v0.1.4
	github.com/casbin/casbin/v2 v2.135.0
	github.com/cespare/xxhash/v2 v2.3.0
	github.com/coregx/ahocorasick v0.3.1
	github.com/gammazero/radixtree v0.5.0
	github.com/golang/geo v0.0.0-20260818125358-b200a1149890
	github.com/hashicorp/golang-lru/v2 v2.0.7
	github.com/kelindar/bitmap v1.5.5
	github.com/maypok86/otter/v2 v2.4.0
	github.com/mmcloughlin/geohash v0.10.0
	github.com/parquet-go/parquet-go v0.32.1
	github.com/marrow/marrow v0.0.0
	github.com/sethvargo/go-limiter v1.1.0
	github.com/tidwall/btree v1.8.2
	golang.org/x/sys v0.50.0
	golang.org/x/time v0.16.0
)

require github.com/d4l3k/messagediff v1.2.1 // indirect

require (
	github.com/bmatcuk/doublestar/v4 v4.6.1 // indirect
	github.com/casbin/govaluate v1.3.0 // indirect
	github.com/dgryski/go-metro v0.0.0-20250106013310-edb8663e5e33 // indirect
	github.com/google/uuid v1.6.0 // indirect
	github.com/influxdata/tdigest v0.0.1
	github.com/kamstrup/intmap v0.5.2 // indirect
	github.com/kelindar/simd v1.2.0 // indirect
	github.com/klauspost/cpuid/v2 v2.4.0 // indirect
	github.com/mschoch/smat v0.2.0 // indirect
	github.com/panmari/cuckoofilter v1.0.6
	github.com/parquet-go/bitpack v1.0.3 // indirect
	github.com/rivo/uniseg v0.4.7
	github.com/seiflotfy/cuckoofilter v0.0.0-20240715131351-a2f2c23f1771
	github.com/twmb/murmur3 v1.1.8 // indirect
	github.com/tylertreat/BoomFilters v0.0.0-20251001182300-5b3723cc64ae
	go.yaml.in/yaml/v3 v3.0.6 // indirect
	pgregory.net/rapid v1.3.0 // indirect
)

replace github.com/marrow/marrow => ../..

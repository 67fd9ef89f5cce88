package rdb

// The first byte of a payload, and the body that follows it.
const (
	TypeString            = 0  // a string
	TypeList              = 1  // a length, then the elements
	TypeSet               = 2  // a length, then the members
	TypeSortedSetText     = 3  // a length, then each member and its score as text
	TypeHash              = 4  // a length, then each field and its value
	TypeSortedSet         = 5  // a length, then each member and its score as a float64
	TypeModule            = 7  // a length that names the module, then what it wrote
	TypeListZiplist       = 10 // a string that holds a ziplist
	TypeSetIntset         = 11 // a string that holds an intset
	TypeSortedSetZiplist  = 12 // a ziplist of member, score, ..., ascending
	TypeHashZiplist       = 13 // a ziplist of field, value, ...
	TypeListZiplists      = 14 // a length, then a ziplist for each node
	TypeHashListpack      = 16 // as TypeHashZiplist, in a listpack
	TypeSortedSetListpack = 17 // as TypeSortedSetZiplist, in a listpack
	TypeListListpacks     = 18 // a length, then a kind of node and a string for each
	TypeSetListpack       = 20 // a string that holds a listpack
)

// The types of a hash whose fields may expire. A server can go on writing one after
// the last expiry is gone, so the type alone is no reason to refuse a payload.
// Redis's two start with the earliest expiry in eight bytes, which may be stale.
const (
	typeValkeyHashExpiry   = 22 // a length, then each field, its value and an int64; -1 is never
	typeHashExpiry         = 24 // a length, then for each field a length, itself and its value; 0 is never
	typeHashListpackExpiry = 25 // a listpack of field, value, expiry, ...; 0 is never
)

// A Kind is what a payload holds, whichever type stores it.
type Kind string

// The kinds of value, as errors name them.
const (
	String    Kind = "string"
	List      Kind = "list"
	Set       Kind = "set"
	Hash      Kind = "hash"
	SortedSet Kind = "sorted set"
	Module    Kind = "module value"
	stream    Kind = "stream"
)

// A typeInfo says what a type holds, and names the feature that keeps us from
// reading it, if any.
type typeInfo struct {
	kind    Kind
	lacking string
}

// types has the known types.
var types = [256]typeInfo{
	TypeString:            {kind: String},
	TypeList:              {kind: List},
	TypeListZiplist:       {kind: List},
	TypeListZiplists:      {kind: List},
	TypeListListpacks:     {kind: List},
	TypeSet:               {kind: Set},
	TypeSetIntset:         {kind: Set},
	TypeSetListpack:       {kind: Set},
	TypeHash:              {kind: Hash},
	TypeHashZiplist:       {kind: Hash},
	TypeHashListpack:      {kind: Hash},
	TypeSortedSetText:     {kind: SortedSet},
	TypeSortedSet:         {kind: SortedSet},
	TypeSortedSetZiplist:  {kind: SortedSet},
	TypeSortedSetListpack: {kind: SortedSet},
	TypeModule:            {kind: Module},

	typeValkeyHashExpiry:   {kind: Hash},
	typeHashExpiry:         {kind: Hash},
	typeHashListpackExpiry: {kind: Hash},

	6:  {Module, "untagged fields"},
	9:  {Hash, "the zipmap encoding"},
	15: {kind: stream},
	19: {kind: stream},
	21: {kind: stream},
	23: {Hash, "field expiry"}, // of Redis 7.4's release candidates
	26: {kind: stream},
	27: {kind: stream},
}

// typeIn returns what a type means in an RDB version. From 22 on, Redis and Valkey
// number their types apart, so a body's layout is known only under the right one.
func typeIn(version uint16, typ byte) typeInfo {
	known := true
	switch typ {
	case typeValkeyHashExpiry:
		known = version == newestValkey
	case typeHashExpiry, typeHashListpackExpiry:
		known = firstRedisWithExpiry <= version && version <= newestRedis
	}
	if !known {
		return typeInfo{Hash, "field expiry"}
	}
	return types[typ]
}

// RDB versions. Valkey's numbering left Redis's after 11.
const (
	writtenVersion       = 9
	firstRedisWithExpiry = 12
	newestRedis          = 14
	newestValkey         = 80
)

// Errors are the sentinels of one public package, which every error of a read
// wraps.
type Errors struct {
	Corrupt     error // damaged or cut short
	WrongType   error // another kind of value
	Unsupported error // sound, but a newer version or a feature we lack
	TooLarge    error // more than memory can hold
}

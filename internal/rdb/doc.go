// Package rdb reads and writes the payloads of Redis's DUMP and RESTORE.
//
//	| type: 1 byte | body | RDB version: uint16 | CRC-64 of all before it |
//
// A body is made of lengths and strings, each in several forms. The package
// reads what Redis 6.2 to 8.8 and Valkey write, and writes version 9, which all
// of them load.
//
// # Errors
//
// A public package declares its own sentinels, and hands them to each read:
//
//	var errs = &rdb.Errors{Corrupt: ErrCorrupt, ...}
//
// # Reading
//
// [ReadList], [ReadSet], [ReadHash] and [ReadSortedSet] hand over the elements
// of a collection, whichever of its types the payload has. They may do so
// before they find a fault, so fill a fresh value and keep it only on success.
// For any other body, [Open] a [Reader].
//
// A small payload can hold a large value: a compressed string expands up to 88
// times, and a member of three bytes takes a hundred in a sorted set. So a read
// counts the memory that it and its caller take, and fails with TooLarge before
// that passes the process's limit.
//
// # Writing
//
//	start := len(dst)
//	dst = append(dst, rdb.TypeSortedSet)
//	dst = rdb.AppendLength(dst, 1)
//	dst = rdb.AppendFloat64(rdb.AppendString(dst, "member"), 1.5)
//	dst = rdb.Seal(dst, start)
//
// [AppendPacked] writes a whole payload around a ziplist. To stream a payload,
// keep a running [Checksum] and end with [AppendFooter].
package rdb

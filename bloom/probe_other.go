//go:build (!amd64 && !arm64) || purego

package bloom

func addHashes(f *Filter, added []bool, hashes []uint64) { addHashesGo(f, added, hashes) }

func containsHashes(f *Filter, found []bool, hashes []uint64) { containsHashesGo(f, found, hashes) }

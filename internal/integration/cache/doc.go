// Package cache checks that concurrent histories of dict/cache are linearizable:
// that each call can be given one instant, between its start and its end, at which a
// plain sequential cache would have given the same answer.
package cache

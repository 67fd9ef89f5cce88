// Package redisfilter tests marrow's redisfilter against real servers, alone and
// in a cluster, through go-redis and valkey-go.
package redisfilter

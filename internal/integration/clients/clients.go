// Package clients connects redislimit and redisfilter to go-redis and to
// valkey-go. The manual quotes these adapters, and the live tests run them.
package clients

import (
	"context"

	"github.com/redis/go-redis/v9"
	"github.com/valkey-io/valkey-go"
)

// Do sends args as one command to the node that owns key.
type Do = func(ctx context.Context, key string, args []string) (any, error)

// GoRedis adapts a go-redis client, which finds the key in the command itself.
func GoRedis(client redis.UniversalClient) Do {
	return func(ctx context.Context, _ string, args []string) (any, error) {
		words := make([]any, len(args))
		for i, arg := range args {
			words[i] = arg
		}
		cmd := sentOnce{redis.NewCmd(ctx, words...)}
		if err := client.Process(ctx, cmd); err != nil {
			return nil, err
		}
		return cmd.Val(), nil
	}
}

// sentOnce is a command that go-redis does not send again when its reply is lost.
type sentOnce struct{ *redis.Cmd }

func (sentOnce) NoRetry() bool { return true }

var _ = redis.Cmder.NoRetry // a go-redis that would ignore the method does not compile

// DialGoRedis returns a client of one server, or of a cluster if there are
// several addresses.
func DialGoRedis(addrs ...string) redis.UniversalClient {
	return redis.NewUniversalClient(&redis.UniversalOptions{
		Addrs:                 addrs,
		ContextTimeoutEnabled: true, // or a call outlasts its deadline
	})
}

// Valkey adapts a valkey-go client.
func Valkey(client valkey.Client) Do {
	return func(ctx context.Context, key string, args []string) (any, error) {
		return client.Do(ctx, client.B().Arbitrary(args...).Build().SetSlot(key)).ToAny()
	}
}

// DialValkey returns a client of one server or of a cluster, whichever answers.
func DialValkey(addrs ...string) (valkey.Client, error) {
	return valkey.NewClient(valkey.ClientOption{InitAddress: addrs, DisableCache: true})
}

// Package redisclient connects to one Redis or to a cluster, for the cache, the
// filter and the rate limits.
package redisclient

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
)

// longestWait is for any one reply, where the caller has set no earlier deadline.
const longestWait = 10 * time.Second

// A Client sends each command to the server that owns its key.
type Client struct {
	redis.UniversalClient
	// Timeout is how long a request may wait for Redis before it goes on without.
	Timeout time.Duration

	options redis.Options
	cluster *redis.ClusterClient // nil for one server
}

// Open takes host:port or a redis:// URL, followed for a cluster by more
// addresses after commas. It fails if a server refuses the client, but not if
// none answers: the service can run without.
func Open(ctx context.Context, list string, timeout time.Duration) (*Client, error) {
	options, addrs, err := parse(list)
	if err != nil {
		return nil, err
	}
	options.MaxRetries, options.DialerRetries = -1, 1 // the database is the second try
	options.DialTimeout, options.PoolTimeout = timeout, timeout
	options.ReadTimeout, options.WriteTimeout = max(timeout, longestWait), max(timeout, longestWait)
	options.ContextTimeoutEnabled = true
	options.PoolSize = max(options.PoolSize, 32, 10*runtime.GOMAXPROCS(0)) // the filter has 16 commands in flight
	c := &Client{Timeout: timeout, options: *options}

	clustered, err := c.isCluster(ctx, addrs)
	switch {
	case err != nil:
		return nil, err
	case !clustered:
		c.UniversalClient = redis.NewClient(options)
		return c, nil
	case options.DB != 0:
		return nil, errors.New("-redis names a database by number, and a cluster has only 0")
	}
	c.cluster = redis.NewClusterClient(&redis.ClusterOptions{
		Addrs: addrs, Username: options.Username, Password: options.Password, TLSConfig: options.TLSConfig,
		MaxRetries: -1, DialerRetries: 1, MinRetryBackoff: -1, MaxRetryBackoff: -1,
		DialTimeout: timeout, PoolTimeout: timeout, ReadTimeout: options.ReadTimeout, WriteTimeout: options.WriteTimeout,
		ContextTimeoutEnabled: true, PoolSize: options.PoolSize,
	})
	c.UniversalClient = c.cluster
	return c, nil
}

// parse returns the settings of the first server, which hold for all.
func parse(list string) (first *redis.Options, addrs []string, err error) {
	hostStart := strings.IndexByte(list, '@') + 1 // a password may hold commas
	servers := strings.Split(list[hostStart:], ",")
	servers[0] = list[:hostStart] + servers[0]
	for _, server := range servers {
		server = strings.TrimSpace(server)
		if !strings.Contains(server, "://") {
			server = "redis://" + server
		}
		options, err := redis.ParseURL(server)
		if err != nil || server == "redis://" {
			// err would show the password.
			return nil, nil, errors.New("-redis must be host:port or a redis:// URL, and for a cluster several with commas between them")
		}
		if first == nil {
			first = options
		}
		addrs = append(addrs, options.Addr)
	}
	return first, addrs, nil
}

// isCluster asks the first server that answers. If none can tell, several
// addresses mean a cluster.
func (c *Client) isCluster(ctx context.Context, addrs []string) (bool, error) {
	for _, addr := range addrs {
		err := c.askAboutCluster(ctx, addr)
		switch {
		case err == nil:
			return true, nil
		case hasReply(err, "cluster support disabled") && len(addrs) > 1:
			return false, fmt.Errorf("-redis lists several servers, but %s is not a node of a cluster", addr)
		case hasReply(err, "NOPERM") && len(addrs) == 1:
			return false, nil // one server needs no cluster commands
		case Refused(err):
			return false, fmt.Errorf("the Redis at %s refuses this client: %w", addr, err)
		}
	}
	return len(addrs) > 1, nil
}

func (c *Client) askAboutCluster(ctx context.Context, addr string) error {
	ctx, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()
	options := c.options
	options.Addr = addr
	node := redis.NewClient(&options)
	err := node.ClusterInfo(ctx).Err()
	_ = node.Close() // it has done its work
	return err
}

func hasReply(err error, text string) bool {
	reply, ok := errors.AsType[redis.Error](err)
	return ok && strings.Contains(reply.Error(), text)
}

// Refused reports whether err is one that waiting will not cure: a wrong password,
// a missing permission, or a server that is a replica.
func Refused(err error) bool {
	refusals := []string{"NOAUTH", "WRONGPASS", "NOPERM", "The user executing the script", "ACL failure", "READONLY", "DB index", "SELECT is not allowed"}
	return slices.ContainsFunc(refusals, func(text string) bool { return hasReply(err, text) })
}

// Redirected reports whether err is a cluster's word that another node has the key.
func Redirected(err error) bool { return hasReply(err, "MOVED ") }

// Clustered reports whether the client talks to a cluster.
func (c *Client) Clustered() bool { return c.cluster != nil }

// Owner returns the address of the server that is thought to own a key.
func (c *Client) Owner(ctx context.Context, key string) (string, error) {
	if c.cluster == nil {
		return c.options.Addr, nil
	}
	node, err := c.cluster.MasterForKey(ctx, key)
	if err != nil {
		return "", err
	}
	return node.Options().Addr, nil
}

// Rediscover has a cluster's client learn anew, in the background, who owns what.
func (c *Client) Rediscover(ctx context.Context) {
	if c.cluster != nil {
		c.cluster.ReloadState(ctx)
	}
}

// Direct returns a client with one connection to one server, which follows no
// redirection. It calls connected whenever that connection is a new one.
func (c *Client) Direct(addr string, connected func()) *redis.Client {
	options := c.options
	options.Addr = addr
	options.PoolSize, options.PipelinePoolSize = 1, -1
	options.MinIdleConns, options.ConnMaxIdleTime, options.ConnMaxLifetime = 0, -1, 0
	options.OnConnect = func(context.Context, *redis.Conn) error {
		connected()
		return nil
	}
	return redis.NewClient(&options)
}

// Send is the function that redisfilter and redislimit send commands with.
func (c *Client) Send(ctx context.Context, _ string, args []string) (any, error) {
	words := make([]any, len(args))
	for i, arg := range args {
		words[i] = arg
	}
	cmd := sentOnce{redis.NewCmd(ctx, words...)}
	if err := c.Process(ctx, cmd); err != nil {
		return nil, err
	}
	return cmd.Val(), nil
}

// sentOnce is a command that go-redis does not send again when its reply is lost,
// which would count one attempt twice.
type sentOnce struct{ *redis.Cmd }

func (sentOnce) NoRetry() bool { return true }

var _ = redis.Cmder.NoRetry // a go-redis that would ignore the method does not compile

package store

import (
	"context"
	"errors"
	"fmt"

	"github.com/ClickHouse/ch-go"
	"github.com/ClickHouse/ch-go/proto"
	"github.com/ClickHouse/clickhouse-go/v2"
)

// columnPool runs queries through ch-go, which moves whole columns without
// reflection. Unlike ch-go's own pool, it tries each address of the DSN, and
// opens without the database having to exist yet.
type columnPool struct {
	login *clickhouse.Options
	idle  chan *ch.Client
}

func newColumnPool(login *clickhouse.Options) *columnPool {
	return &columnPool{login: login, idle: make(chan *ch.Client, maxConnections/4)}
}

func (p *columnPool) do(ctx context.Context, query ch.Query) error {
	client, err := p.acquire(ctx)
	if err != nil {
		return err
	}
	if err := client.Do(ctx, query); err != nil {
		_ = client.Close()
		// Wrapping hides the stack that ch-go's errors would print into the log.
		return fmt.Errorf("ClickHouse: %w", err)
	}
	select {
	case p.idle <- client:
	default:
		_ = client.Close()
	}
	return nil
}

// read runs a query, and calls each with the index of every row while the
// columns hold that row's block.
func (p *columnPool) read(ctx context.Context, query string, into proto.Results, each func(row int) error) error {
	return p.do(ctx, ch.Query{Body: query, Result: into, OnResult: func(_ context.Context, block proto.Block) error {
		for row := range block.Rows {
			if err := each(row); err != nil {
				return err
			}
		}
		return nil
	}})
}

func (p *columnPool) acquire(ctx context.Context) (*ch.Client, error) {
	for {
		select {
		case client := <-p.idle:
			// The server may have restarted since.
			keep := context.AfterFunc(ctx, func() { _ = client.Close() })
			if err := client.Ping(ctx); keep() && err == nil {
				return client, nil
			}
			_ = client.Close()
			if ctx.Err() != nil {
				return nil, ctx.Err()
			}
		default:
			return p.dial(ctx)
		}
	}
}

func (p *columnPool) dial(ctx context.Context) (*ch.Client, error) {
	opts := ch.Options{
		Database: p.login.Auth.Database, User: p.login.Auth.Username, Password: p.login.Auth.Password,
		TLS: p.login.TLS, DialTimeout: p.login.DialTimeout, HandshakeTimeout: p.login.DialTimeout,
	}
	if p.login.Compression != nil && p.login.Compression.Method != clickhouse.CompressionNone {
		opts.Compression = ch.CompressionLZ4
	}
	for key, value := range p.login.Settings {
		opts.Settings = append(opts.Settings, ch.Setting{Key: key, Value: fmt.Sprint(value)})
	}
	var failures error
	for _, opts.Address = range p.login.Addr {
		client, err := ch.Dial(ctx, opts)
		if err == nil {
			return client, nil
		}
		failures = errors.Join(failures, err)
	}
	return nil, fmt.Errorf("ClickHouse: %w", failures)
}

func (p *columnPool) close() {
	for {
		select {
		case client := <-p.idle:
			_ = client.Close()
		default:
			return
		}
	}
}

// floatArrays is an Array(Float32) column whose rows are copied whole, where
// ch-go's own goes value by value.
type floatArrays struct {
	proto.ColArr[float32]
	data proto.ColFloat32
}

func newFloatArrays() *floatArrays {
	c := new(floatArrays)
	c.Data = &c.data
	return c
}

// view returns a row that is valid until the next block.
func (c *floatArrays) view(row int) []float32 {
	from, to := elements(c.Offsets, row)
	return c.data[from:to]
}

func lowCardinality() *proto.ColLowCardinality[string] { return new(proto.ColStr).LowCardinality() }

func textMaps() *proto.ColArr[map[string]string] {
	return proto.NewArray[map[string]string](proto.NewMap[string, string](new(proto.ColStr), new(proto.ColStr)))
}

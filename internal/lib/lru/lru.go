// Package lru is a cache that is bounded by the sizes of its values.
package lru

import (
	"container/list"
	"sync"
)

// Cache drops what was used longest ago. It is safe for concurrent use.
type Cache[Key comparable, Value any] struct {
	mu      sync.Mutex
	room    int
	budget  int
	byUse   list.List
	entries map[Key]*list.Element
}

type entry[Key, Value any] struct {
	key   Key
	value Value
	size  int
}

// New returns a cache whose values' sizes add up to no more than budget.
func New[Key comparable, Value any](budget int) *Cache[Key, Value] {
	return &Cache[Key, Value]{room: budget, budget: budget, entries: map[Key]*list.Element{}}
}

// Get returns a value, which other callers may share.
func (c *Cache[Key, Value]) Get(key Key) (value Value, found bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	element, found := c.entries[key]
	if !found {
		return value, false
	}
	c.byUse.MoveToFront(element)
	return element.Value.(entry[Key, Value]).value, true
}

// Put replaces a key's value. One that is larger than the whole budget is not kept.
func (c *Cache[Key, Value]) Put(key Key, value Value, size int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if old, found := c.entries[key]; found {
		c.drop(old)
	}
	if size > c.budget {
		return
	}
	for c.room < size {
		c.drop(c.byUse.Back())
	}
	c.entries[key] = c.byUse.PushFront(entry[Key, Value]{key, value, size})
	c.room -= size
}

func (c *Cache[Key, Value]) drop(element *list.Element) {
	dropped := c.byUse.Remove(element).(entry[Key, Value])
	delete(c.entries, dropped.key)
	c.room += dropped.size
}

package lru

import "testing"

func TestWhatWasUsedLongestAgoMakesRoom(t *testing.T) {
	c := New[rune, int](10)
	want := func(keys string) {
		t.Helper()
		held := ""
		for _, key := range "abcd" {
			if _, found := c.Get(key); found {
				held += string(key)
			}
		}
		if held != keys {
			t.Errorf("it holds %q, want %q", held, keys)
		}
	}
	c.Put('a', 1, 4)
	c.Put('b', 2, 4)
	c.Get('a')
	c.Put('c', 3, 4)
	want("ac")
	c.Put('c', 4, 6)
	want("ac")
	if value, _ := c.Get('c'); value != 4 {
		t.Errorf("the replaced value is %d", value)
	}
	c.Put('c', 5, 11)
	want("a")
	c.Put('d', 6, 10)
	want("d")
}

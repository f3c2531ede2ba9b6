package pages_test

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/telemd/telemd/internal/dev/browsertest"
	"github.com/telemd/telemd/internal/dev/testenv"
)

// startBrowser returns the context of a headless Chromium that ends with the test.
func startBrowser(t testing.TB) context.Context {
	t.Helper()
	return browsertest.Start(t, chromedp.DisableGPU)
}

// tab is a window of the Deck's size. Any error or warning in its console
// fails the test, a breach of the content policy included.
type tab struct {
	t    testing.TB
	ctx  context.Context
	base string

	// mu guards expected, which lists the texts of console errors that are let pass.
	mu       sync.Mutex
	expected []string
}

func openTab(t testing.TB, browser context.Context, base string) *tab {
	t.Helper()
	ctx, closeTab := chromedp.NewContext(browser)
	b := &tab{t: t, ctx: ctx, base: base}
	messages := chromedp.Console(ctx)
	var reading sync.WaitGroup
	reading.Go(func() {
		for message, err := range messages {
			if err != nil {
				return
			}
			if (message.IsException() || message.Type == "error" || message.Type == "warning") && !b.expects(message.Text) {
				t.Errorf("console: %s (%s:%d)", message.Text, message.URL, message.Line+1)
			}
		}
	})
	t.Cleanup(func() {
		closeTab()
		reading.Wait()
	})
	b.do(chromedp.EmulateViewport(1280, 800))
	return b
}

func (b *tab) expectError(text string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.expected = append(b.expected, text)
}

func (b *tab) expects(message string) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, text := range b.expected {
		if strings.Contains(message, text) {
			return true
		}
	}
	return false
}

func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, testenv.Patience)
	defer cancel()
	if err := chromedp.Do(ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

func (b *tab) visit(address string) {
	b.t.Helper()
	b.do(chromedp.Navigate(b.base + address))
}

// eval evaluates JavaScript in which $ is document.querySelector.
func eval[T any](b *tab, expression string) (T, error) {
	return chromedp.Run(b.ctx, chromedp.Evaluate[T]("($ => ("+expression+"))(s => document.querySelector(s))"))
}

// await waits until a page has loaded in which the expression is truthy.
func (b *tab) await(expression string, args ...any) {
	b.t.Helper()
	expression = fmt.Sprintf(expression, args...)
	for deadline := time.Now().Add(testenv.Patience); ; time.Sleep(50 * time.Millisecond) {
		// An error is a page that is being left, or an element that is yet to come.
		holds, err := eval[bool](b, `document.readyState === "complete" && !!(`+expression+`)`)
		if holds {
			return
		}
		if time.Now().After(deadline) {
			page, _ := eval[string](b, `location.href + "\n" + document.body.innerText`)
			b.t.Fatalf("never true: %s (%v)\n%.2000s", expression, err, page)
		}
	}
}

func (b *tab) awaitText(selector, text string) {
	b.t.Helper()
	b.await(`$(%q).textContent.includes(%q)`, selector, text)
}

// spot is the point that lies a share of the way across an element, scrolled into view.
func (b *tab) spot(selector string, across float64) (x, y float64) {
	b.t.Helper()
	b.await(`$(%q).getBoundingClientRect().width`, selector)
	box, err := eval[struct{ X, Y, Width, Height float64 }](b, fmt.Sprintf(
		`($(%[1]q).scrollIntoView({block: "nearest"}), (r => ({X: r.x, Y: r.y, Width: r.width, Height: r.height}))($(%[1]q).getClientRects()[0]))`, selector))
	if err != nil {
		b.t.Fatal(err)
	}
	return box.X + across*box.Width, box.Y + box.Height/2
}

func (b *tab) clickAt(selector string, across float64) {
	b.t.Helper()
	x, y := b.spot(selector, across)
	b.do(chromedp.MouseEvent("mouseMoved", x, y), chromedp.MouseClickXY(x, y))
}

func (b *tab) click(selector string) {
	b.t.Helper()
	b.clickAt(selector, 0.2)
}

func (b *tab) press(keys string) {
	b.t.Helper()
	b.do(chromedp.KeyEvent(keys))
}

func (b *tab) typeIn(selector, text string) {
	b.t.Helper()
	b.await(`($(%[1]q).focus(), document.activeElement === $(%[1]q))`, selector)
	b.press(text)
}

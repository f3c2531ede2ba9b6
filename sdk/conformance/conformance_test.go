// Package conformance_test holds every SDK to the same promises. README.md says how to add one.
package conformance_test

import (
	"os"
	"sync"
	"testing"

	"github.com/telemd/telemd/internal/daemon"
	"github.com/telemd/telemd/internal/daemon/access"
	"github.com/telemd/telemd/internal/daemon/daemontest"
	"github.com/telemd/telemd/internal/dev/testenv"
)

// game is one running copy of an SDK's driver.
type game interface {
	// play returns when every step has been played.
	play(script string)
	// exit waits for the end of a game whose last step was exit.
	exit()
}

// launcher starts a game with these TELEMD_ variables.
type launcher func(env map[string]string) game

// drivers holds, for each SDK, what builds its driver.
var drivers = map[string]func(*testing.T) launcher{}

// pageAddr is where a browser's driver serves its page.
var pageAddr string

func TestMain(m *testing.M) {
	if len(os.Args) == 3 && os.Args[1] == goDriverArg {
		driveGo(os.Args[2])
		return
	}
	testenv.Main(m)
}

func startDaemon(t *testing.T) *daemontest.Daemon {
	// A run with a gap ends only once it has been silent.
	return daemontest.Start(t, daemontest.WithConfig(t, "run_timeout: 2s"), func(o *daemon.Options) {
		o.Access.RequireTokens = true
		o.Access.Origins = []string{"http://" + pageAddr}
	})
}

// meeting holds every SDK until all have come, and the daemon has been seen to.
type meeting struct {
	coming sync.WaitGroup
	over   chan struct{}
}

func newMeeting(guests int) *meeting {
	m := &meeting{over: make(chan struct{})}
	m.coming.Add(guests)
	return m
}

func (m *meeting) hold(do func()) {
	defer close(m.over)
	m.coming.Wait()
	do()
}

func TestSDKs(t *testing.T) {
	pageAddr = testenv.FreeAddr(t)
	d := startDaemon(t)
	built, stopping, restarting := newMeeting(len(drivers)), newMeeting(len(drivers)), newMeeting(len(drivers))
	var playing sync.WaitGroup
	defer playing.Wait()
	for name, build := range drivers {
		// Parallel subtests would be limited to one for each CPU, and never all meet.
		playing.Go(func() {
			ahead := []*meeting{built, stopping, restarting}
			meet := func() {
				next := ahead[0]
				ahead = ahead[1:]
				next.coming.Done()
				<-next.over
			}
			t.Run(name, func(t *testing.T) { playBothGames(t, d, name, build(t), meet) })
			for _, missed := range ahead {
				missed.coming.Done()
			}
		})
	}
	playing.Go(func() {
		built.hold(func() {})
		stopping.hold(func() {
			if err := d.Stop(); err != nil {
				t.Error(err)
			}
		})
		restarting.hold(d.Restart)
	})
}

func playBothGames(t *testing.T, d *daemontest.Daemon, sdk string, launch launcher, meet func()) {
	meet()
	to := address{server: d.URL(), nats: "nats://" + d.Options.NATSListen, token: d.Access.Tokens[access.Send]}
	stories := []*story{ownGame(sdk, to), experimentGame(sdk, to, testenv.FreeAddr(t))}
	games := []game{launch(stories[0].env), launch(stories[1].env)}
	play := func(part int) {
		for i, g := range games {
			g.play(stories[i].parts[part].text.String())
		}
	}
	arrive := func(part int) {
		for _, s := range stories {
			stored{t, d, s.id}.waitForFrame(s.parts[part].surelyCut)
		}
	}

	play(daemonUp)
	arrive(daemonUp)
	meet()
	play(daemonAway)
	meet()
	arrive(daemonAway)
	play(leaving)
	for _, g := range games {
		g.exit()
	}
	checkOwnGame(stored{t, d, stories[0].id}, stories[0])
	checkExperiment(stored{t, d, stories[1].id}, stories[1])
}

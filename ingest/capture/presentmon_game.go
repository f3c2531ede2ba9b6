package capture

import (
	"cmp"
	"slices"
	"strings"
)

// desktopPrograms are never the game, though they often present more frames than it does.
var desktopPrograms = []string{"dwm", "explorer", "steamwebhelper", "<unknown>", "<error>"}

// companionPrograms run beside games, and are the game only if they work the GPU as one does.
var companionPrograms = []string{
	"chrome", "msedge", "msedgewebview2", "firefox", "opera", "brave", "discord", "slack", "teams", "ms-teams", "spotify", "code",
	"obs", "obs32", "obs64", "steam", "epicgameslauncher", "epicwebhelper", "gamebar", "nvidia share", "nvidia app", "radeonsoftware",
	"applicationframehost", "windowsterminal", "presentmon", "presentmonui", "capframex", "frameview_x64", "ocat", "wallpaper32", "wallpaper64",
	"medal", "xsplit.core", "streamlabs obs", "overwolf", "rtss", "msiafterburner", "vlc", "zoom", "telegram", "vivaldi",
}

// isHeavy reports whether the presents keep the GPU busier than an overlay or a video does.
func (a activity) isHeavy() bool { return a.gpuMS > 0.3*a.ms }

// outworks reports whether the presents use the GPU in earnest, and far more than others do.
func (a activity) outworks(b activity) bool { return a.gpuMS > max(0.1*a.ms, 3*b.gpuMS) }

func (a activity) isDirect() bool { return 2*a.direct > a.rows }

// compareWeight puts the likelier game first, by the signs that rarely mislead.
func compareWeight(a, b activity) int {
	return cmp.Or(trueFirst(a.rows >= fewestGameRows, b.rows >= fewestGameRows), trueFirst(a.outworks(b), b.outworks(a)))
}

// compareDetail does so by the weaker signs.
func compareDetail(a, b activity) int {
	return cmp.Or(trueFirst(a.isDirect(), b.isDirect()), cmp.Compare(b.gpuMS, a.gpuMS), cmp.Compare(b.renderMS, a.renderMS), b.rows-a.rows)
}

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}

// joinChains makes a stream of each process's likeliest chain and those that
// came before or after it, as when a game changes its resolution. A chain that
// presents alongside is another window, and a stream of its own, listed later.
func joinChains(chains []*chain) (streams []*stream) {
	// This bounds the time that a file of junk can take.
	const mostJoined = 64
	slices.SortStableFunc(chains, func(a, b *chain) int {
		return cmp.Or(trueFirst(a.isKnown(), b.isKnown()), compareWeight(a.activity, b.activity), compareDetail(a.activity, b.activity))
	})
	type process struct {
		application string
		pid         int
	}
	main := map[process]*stream{}
	for _, c := range chains {
		owner := process{c.application, c.pid}
		s := main[owner]
		if s == nil || !c.isKnown() || len(s.chains) == mostJoined || slices.ContainsFunc(s.chains, c.runsAlongside) {
			s = &stream{application: c.application, pid: c.pid, isMain: s == nil}
			streams = append(streams, s)
		}
		s.add(c)
		main[owner] = cmp.Or(main[owner], s)
	}
	return streams
}

// fewestGameRows is less than any recording of a game has.
const fewestGameRows = 10

// isKnown is false for the address 0, under which PresentMon gathers presents that it could not place.
func (c *chain) isKnown() bool { return c.address == "" || strings.Trim(c.address, "0xX") != "" }

func (c *chain) runsAlongside(other *chain) bool {
	// A game that goes back to a chain takes few turns, and long ones.
	const mostTurns = 4
	takesTurns := func(c *chain) bool { return c.turns <= mostTurns && c.rows >= fewestGameRows*c.turns }
	overlaps := c.from <= other.to && other.from <= c.to
	return overlaps && (!takesTurns(c) || !takesTurns(other) || c.turns+other.turns <= 2)
}

// likeliestGame picks a program, and then one of its processes. Those differ
// only by their weight and size, so that chance in their GPU times does not pick one.
func likeliestGame(streams []*stream) *stream {
	var programs []*stream
	at := map[string]int{}
	for _, s := range streams {
		i, seen := at[s.application]
		switch {
		case !seen:
			at[s.application], programs = len(programs), append(programs, s)
		case s.isMain && cmp.Or(compareWeight(s.activity, programs[i].activity), compareSize(s, programs[i])) < 0:
			programs[i] = s
		}
	}
	return slices.MinFunc(programs, func(a, b *stream) int {
		return cmp.Or(trueFirst(!a.isDesktop(), !b.isDesktop()), trueFirst(a.mayBeGame(), b.mayBeGame()), compareWeight(a.activity, b.activity),
			trueFirst(!a.isCompanion(), !b.isCompanion()), compareDetail(a.activity, b.activity), a.pid-b.pid)
	})
}

func compareSize(a, b *stream) int {
	return cmp.Or(trueFirst(!a.isDesktop(), !b.isDesktop()), b.rows-a.rows, a.pid-b.pid)
}

func (s *stream) program() string { return programName(strings.ToLower(s.application)) }

func (s *stream) isDesktop() bool { return slices.Contains(desktopPrograms, s.program()) }

func (s *stream) mayBeGame() bool {
	return s.rows >= fewestGameRows && (!s.isCompanion() || s.isHeavy())
}

func (s *stream) isCompanion() bool {
	return slices.Contains(companionPrograms, s.program()) || strings.Contains(s.program(), "overlay")
}

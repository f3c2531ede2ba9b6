package web

import "net/http"

func (s *server) historyRoutes() []route {
	return []route{
		get("/gate", "Judge a build as it stands; a gap of the kind waiting means ask again", s.History.Gate),
		get("/compare", "Judge one run, build or selection against another", s.History.Compare),
		get("/builds", "List nightly builds with their gate and Deck verdicts, newest first", s.History.Builds),
		get("/trends", "One metric over the builds of each matching nightly series", s.History.Trends),
		get("/digest", "Sum up a period of one game", s.Period.Digest),
		get("/series", "List nightly series, with their zones and metrics", s.History.Series),
		change(http.MethodPost, "/series/retire", "Let builds lack some series, or one zone of them", s.History.Retire),
	}
}

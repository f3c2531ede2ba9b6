package main

import (
	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/api/client"
	"github.com/telemd/telemd/internal/model"
)

// remarkFlags say why something was done, and by whom.
type remarkFlags struct {
	Note string `help:"Why."`
	By   string `env:"TELEMD_USER,USER,USERNAME" placeholder:"NAME" help:"Who says so."`
}

type triageCmd struct {
	serverFlags
	jsonFlag
	IDs     []string `arg:"" name:"id" help:"The ids of problems, or of findings. A regression's id picks that shift alone."`
	Status  string   `enum:",new,acknowledged,expected,fixed" default:"" placeholder:"STATUS" help:"new, acknowledged, expected or fixed."`
	FixedIn string   `placeholder:"BUILD" help:"The first build with the fix, which need not exist yet; implies --status fixed."`
	Owner   *string  `placeholder:"NAME" help:"Who is on it; empty for nobody."`
	Only    bool     `help:"Leave out the other zones that are listed beneath a problem."`
	remarkFlags
}

func (c *triageCmd) Run(e *env, daemon *client.Client) error {
	if c.FixedIn != "" && c.Status == "" {
		c.Status = api.TriageFixed
	}
	problems, err := client.Post[[]model.Problem](e.ctx, daemon, "/triage",
		api.Triage{IDs: c.IDs, Status: c.Status, Owner: c.Owner, Note: c.Note, FixedIn: c.FixedIn, Only: c.Only, By: c.By})
	if err != nil {
		return err
	}
	for _, p := range problems {
		for _, symptom := range p.Symptoms {
			if c.Status != "" && symptom.Status != p.Status {
				e.warn("the symptom %s stays %s, as it was triaged by itself; name it too to change that", symptom.ID, symptom.Status)
			}
		}
	}
	return c.print(e, problems, func() error { return printProblems(e, problems) })
}

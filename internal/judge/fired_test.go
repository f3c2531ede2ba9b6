package judge

import (
	"testing"

	"github.com/telemd/telemd/internal/api"
	"github.com/telemd/telemd/internal/model"
)

func TestOneRunWithoutANewRuleDoesNotClearIt(t *testing.T) {
	spike := model.FiredRule{Rule: "hibernate-spike", Subject: "enemy", Problem: "p-1"}
	n := newNightly(t).frames(6, 14).frames(2, 14, spike)
	n.runs[len(n.runs)-1].Fired = nil
	n.frames(1, 14, spike).want(api.VerdictInconclusive, "hibernate-spike fires in every run but 1 from n6")
}

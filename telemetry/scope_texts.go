package telemetry

import (
	"cmp"
	"fmt"

	"github.com/telemd/telemd/telemetry/internal/wirepb"
)

type jsonScope struct {
	Frame      jsonUint  `json:"frame"`
	Thread     string    `json:"thread,omitempty"`
	Name       string    `json:"name"`
	Subject    string    `json:"subject,omitempty"`
	StartMS    jsonFloat `json:"start_ms"`
	MS         jsonFloat `json:"ms"`
	ThreadRef  uint32    `json:"thread_ref,omitempty"`
	NameRef    uint32    `json:"name_ref,omitempty"`
	SubjectRef uint32    `json:"subject_ref,omitempty"`

	CamelStartMS    jsonFloat `json:"startMs,omitempty"`
	CamelThreadRef  uint32    `json:"threadRef,omitempty"`
	CamelNameRef    uint32    `json:"nameRef,omitempty"`
	CamelSubjectRef uint32    `json:"subjectRef,omitempty"`
}

// scopeTexts are the texts that a batch sends once, and its scopes refer to by their place, counted from 1.
type scopeTexts []string

func (t scopeTexts) fill(scope int, text *string, ref uint32) error {
	if uint64(ref) > uint64(len(t)) {
		return fmt.Errorf("scopes[%d] refers to text %d, and scope_texts holds %d; count them from 1", scope, ref, len(t))
	}
	if ref > 0 {
		*text = t[ref-1]
	}
	return nil
}

func (t scopeTexts) fillProto(scopes []*wirepb.Scope) error {
	for i, s := range scopes {
		if err := cmp.Or(t.fill(i, &s.Thread, s.ThreadRef), t.fill(i, &s.Name, s.NameRef), t.fill(i, &s.Subject, s.SubjectRef)); err != nil {
			return err
		}
	}
	return nil
}

func (t scopeTexts) fillJSON(scopes []jsonScope) error {
	for i := range scopes {
		s := &scopes[i]
		err := cmp.Or(
			t.fill(i, &s.Thread, cmp.Or(s.ThreadRef, s.CamelThreadRef)),
			t.fill(i, &s.Name, cmp.Or(s.NameRef, s.CamelNameRef)),
			t.fill(i, &s.Subject, cmp.Or(s.SubjectRef, s.CamelSubjectRef)),
		)
		if err != nil {
			return err
		}
	}
	return nil
}

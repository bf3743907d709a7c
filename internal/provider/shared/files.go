package shared

// PlanFiles tells whether files call for work. If they change after the plan of an update that has none, its apply
// must not find any: the next plan does.
func (t *Target) PlanFiles(isNoOp bool, haveChanged func() bool) (changed bool) {
	note := t.noWorkNote()
	if t.Run.HasNote(note) && !t.Run.WasRefreshed(t.Holder().ID) && !isNoOp {
		return false
	}
	if changed = haveChanged(); changed || isNoOp {
		t.Run.DiscardNote(note)
	} else {
		t.Run.LeaveNote(note)
	}
	return changed
}

// EndPlanOfFiles is for the update that follows PlanFiles.
func (t *Target) EndPlanOfFiles() { t.Run.DiscardNote(t.noWorkNote()) }

func (t *Target) noWorkNote() string { return "no work " + t.Holder().ID }

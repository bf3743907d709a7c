package claims

// A create has no state that says which cluster it belongs in. Its plan is stopped by the refresh of the other resources,
// and without a refresh by the checks here, which cost no request unless there is a create.

// CheckBesideCreates runs the check of an unrefreshed resource's cluster once a create is planned in the same cluster,
// now or later.
func (r *Run) CheckBesideCreates(address string, check func() error) error {
	r.mu.Lock()
	hasCreate := r.createdAt[address]
	if !hasCreate && r.clusterChecks[address] == nil {
		r.clusterChecks[address] = check
	}
	r.mu.Unlock()
	if !hasCreate {
		return nil
	}
	return check()
}

// NoteCreateAt records the plan of a create, and runs the check that has waited for one.
func (r *Run) NoteCreateAt(address string) error {
	r.mu.Lock()
	check := r.clusterChecks[address]
	delete(r.clusterChecks, address)
	r.createdAt[address] = true
	r.mu.Unlock()
	if check == nil {
		return nil
	}
	return check()
}

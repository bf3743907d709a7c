package kube

// RefSet is a set of objects, whatever their API versions.
type RefSet map[Ref]bool

// SetOf returns the set of the objects that refs name.
func SetOf(refs []Ref) RefSet {
	set := make(RefSet, len(refs))
	for _, ref := range refs {
		set[ref.Identity()] = true
	}
	return set
}

// Has tells whether the set has the object in any API version.
func (s RefSet) Has(ref Ref) bool { return s[ref.Identity()] }

package claims

import (
	"slices"
)

// topic is what the plans of this process have said about one matter, for resources whose things carry no marks.
type topic struct {
	lines []string
	// published means that the apply needs to know, and so that the lines are in a note too.
	published bool
}

// Postings is all that is known to have been said on a topic.
type Postings struct {
	// Current is of this process and of the last plan before it. Earlier is of the plans before that, of which one
	// may be the one that is being applied.
	Current, Earlier []string
	// Planned means that some plan has left a note, and ByThisCommand that the last was this command's own.
	Planned, ByThisCommand bool
}

func (r *Run) topic(name string) *topic {
	if r.topics[name] == nil {
		r.topics[name] = new(topic)
	}
	return r.topics[name]
}

// Post adds a line to a topic.
func (r *Run) Post(name, line string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	t := r.topic(name)
	if slices.Contains(t.lines, line) {
		return
	}
	t.lines = append(t.lines, line)
	if t.published {
		r.notes.add(name, t.lines)
	}
}

// Publish leaves the apply a note of all that this process posts on a topic, before or after.
func (r *Run) Publish(name string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	t := r.topic(name)
	t.published = true
	r.notes.add(name, t.lines)
}

// Postings returns what has been said on a topic.
func (r *Run) Postings(name string) Postings {
	r.mu.Lock()
	defer r.mu.Unlock()
	postings := Postings{Current: slices.Clone(r.topic(name).lines)}
	if found := r.notes.read(name); found != nil {
		postings.Current, postings.Earlier = append(postings.Current, found.Lines...), found.Earlier
		postings.Planned, postings.ByThisCommand = true, found.Command == r.notes.command
	}
	return postings
}

package migrate

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// helmRelease is the form of helm_release, whose arguments stay but for the blocks of hashicorp/helm 2.x.
type helmRelease struct{}

func (helmRelease) newType() string { return "capt_helm_release_safe" }

func (helmRelease) arguments(w *writer, r *resource) string {
	checkChartLocation(w, r)
	var arguments paragraph
	var written []string
	items := w.ownItems(r)
	for _, one := range items {
		switch {
		case slices.Contains(written, one.name):
		case one.attribute != nil:
			arguments.add(one, w.file.source(one.at))
		case slices.Contains([]string{"set", "set_list", "set_sensitive"}, one.name):
			one.after = ""
			arguments.add(one, one.name+" = "+w.list(blocksNamed(items, one.name), w.plainObject))
		case one.name == "postrender":
			arguments.add(one, one.name+" = "+w.single(blocksNamed(items, one.name), w.plainObject))
		default:
			w.refuse(one.at, "%s has no counterpart", one.name)
		}
		written = append(written, one.name)
	}
	return arguments.String()
}

// checkChartLocation refuses the names that only `helm repo add` gives a meaning.
func checkChartLocation(w *writer, r *resource) {
	exists := func(path string) bool {
		_, err := os.Stat(filepath.Join(filepath.Dir(r.file.path), path))
		return err == nil
	}
	isRepositoryName := func(text string) bool {
		isPath := strings.HasPrefix(text, ".") || filepath.IsAbs(text) || exists(text)
		return !isPath && !strings.Contains(text, "://")
	}
	repository := r.Body.Attributes["repository"]
	chart := r.Body.Attributes["chart"]
	if text, isConstant := constantText(repository); isConstant && text != "" && isRepositoryName(text) {
		w.refuse(repository.SrcRange, "repository is a name from `helm repo add`; give its URL")
	}
	name, _ := constantText(chart)
	if repository == nil && strings.Count(name, "/") == 1 && isRepositoryName(name) {
		w.refuse(chart.SrcRange, "chart starts with a name from `helm repo add`; give that repository's URL")
	}
}

func (helmRelease) reference(_ *resource, path []step) *rewording {
	switch path[0].name {
	case "id":
		return &rewording{used: 1, path: ".name"}
	case "manifest", "resources":
		return nil
	case "metadata":
		used := 2
		if len(path) > 1 && path[1].isIndex {
			used++
		}
		if len(path) < used {
			return nil
		}
		reworded := &rewording{used: used, path: ".metadata." + path[used-1].name}
		if name := path[used-1].name; name == "values" || name == "notes" {
			// They were not sensitive, and an output may rely on that.
			reworded.format = "nonsensitive(%s)"
		}
		return reworded
	}
	return &rewording{used: 1, path: traversalOf(path[:1])}
}

func (helmRelease) ignored(_ *resource, path []step) (ignoring, bool) {
	if path[0].name == "metadata" {
		return ignoring{}, true
	}
	return ignoring{entries: []string{strings.TrimPrefix(traversalOf(path), ".")}}, true
}

package migrate

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// providerSettings is a provider block in capt's words, as source by attribute.
type providerSettings struct {
	cluster, aws map[string]string
	registries   string
}

var (
	clusterSettings = []string{
		"host", "token", "client_certificate", "client_key", "cluster_ca_certificate", "config_path", "config_paths", "config_context",
		"exec", "proxy_url", "tls_server_name", "insecure",
	}
	// needlessSettings change nothing that capt does.
	needlessSettings = []string{
		"alias", "version", "ignore_annotations", "ignore_labels", "experiments", "apply_retry_count", "load_config_file", "lazy_load",
		"burst_limit", "qps", "debug", "plugins_path", "registry_config_path", "repository_cache", "repository_config_path",
	}
)

// convertProvider reads a block of one of the families.
func (m *module) convertProvider(block located) (providerSettings, *Left) {
	w := &writer{file: block.file}
	settings := providerSettings{cluster: map[string]string{}, aws: map[string]string{}}
	items := w.itemsOf(block.Body)
	if registries := blocksNamed(items, "registry"); len(registries) > 0 {
		settings.registries = w.list(registries, w.plainObject)
	}
	var exec, token *item
	for _, one := range w.withoutNesting(items) {
		switch {
		case slices.Contains(needlessSettings, one.name), one.name == "registry":
		case one.name == "registries" && one.attribute != nil:
			settings.registries = w.expression(one.attribute.Expr)
		case !slices.Contains(clusterSettings, one.name):
			w.refuse(one.at, "capt has no setting like %s", one.name)
		case one.attribute != nil:
			settings.cluster[one.name] = w.expression(one.attribute.Expr)
		default:
			settings.cluster[one.name] = w.single([]item{one}, w.plainObject)
		}
		switch one.name {
		case "exec":
			exec = &one
		case "token":
			token = &one
		}
	}
	hasFile := settings.cluster["config_path"]+settings.cluster["config_paths"] != ""
	hasHost := settings.cluster["host"] != ""
	hasLogin := exec != nil || token != nil
	switch {
	case hasFile && (hasHost || hasLogin), exec != nil && token != nil:
		w.refuse(block.DefRange(), "it mixes several ways into a cluster; keep one")
	case !hasFile && !hasHost && block.Labels[0] == "kubectl":
		settings.cluster["config_path"] = `"~/.kube/config"`
	case !hasFile && !hasHost && len(settings.cluster) > 0:
		w.refuse(block.DefRange(), "it names no cluster; set host or config_path")
	case exec != nil:
		settings.useEKSForPlugin(w, *exec)
	case token != nil && token.attribute != nil:
		m.useEKSForToken(settings, token.attribute.Expr)
	}
	return settings, w.left
}

// withoutNesting puts the content of helm's `kubernetes` in its place.
func (w *writer) withoutNesting(items []item) (flat []item) {
	for _, one := range items {
		if one.name != "kubernetes" {
			flat = append(flat, one)
			continue
		}
		nested, isWrittenOut := w.contentOf(one)
		if !isWrittenOut {
			w.refuse(one.at, "its kubernetes settings are not written out")
		}
		flat = append(flat, nested...)
	}
	return flat
}

// contentOf returns the items of a plain block, or of an object that is written out.
func (w *writer) contentOf(one item) (content []item, isWrittenOut bool) {
	if one.block != nil {
		return w.itemsOf(one.block.Body), !one.isDynamic()
	}
	entries, isWrittenOut := entriesOf(one.attribute.Expr)
	for _, entry := range entries {
		content = append(content, item{name: entry.Name, at: entry.SrcRange, attribute: entry})
	}
	return content, isWrittenOut
}

// useEKSForPlugin replaces `aws eks get-token`, if all of its arguments are plain to see.
func (s providerSettings) useEKSForPlugin(w *writer, exec item) {
	content, _ := w.contentOf(exec)
	var args []hcl.Expression
	for _, one := range content {
		command, _ := constantText(one.attribute)
		switch {
		case one.name == "args" && one.attribute != nil:
			args, _ = hcl.ExprList(one.attribute.Expr)
		case one.name != "api_version" && (one.name != "command" || command != "aws"):
			return
		}
	}
	flags := map[string]string{}
	words := ""
	for i := 0; i < len(args); i++ {
		word, _ := textOf(args[i])
		if slices.Contains([]string{"--cluster-name", "--region", "--role-arn", "--profile", "--output"}, word) && i+1 < len(args) {
			i++
			flags[word] = w.argument(args[i])
		} else {
			words += " " + word
		}
	}
	if words != " eks get-token" || flags["--cluster-name"] == "" {
		return
	}
	delete(s.cluster, "exec")
	s.cluster["eks"] = inlineObject(map[string]string{"name": flags["--cluster-name"], "region": flags["--region"], "role_arn": flags["--role-arn"]})
	s.aws["profile"] = flags["--profile"]
}

// useEKSForToken replaces a token of aws_eks_cluster_auth, if capt can log in to AWS as that data source's provider does.
func (m *module) useEKSForToken(s providerSettings, token hcl.Expression) {
	traversal, _ := hcl.AbsTraversalForExpr(token)
	for _, data := range m.blocks("data") {
		name := data.Body.Attributes["name"]
		isTheSource := traversalOf(stepsOf(traversal)) == ".data.aws_eks_cluster_auth."+data.Labels[1]+".token" && data.Labels[0] == "aws_eks_cluster_auth"
		if !isTheSource || name == nil || data.Body.Attributes["region"] != nil {
			continue
		}
		provider := "aws"
		if named := data.Body.Attributes["provider"]; named != nil {
			provider = data.file.providerName(named.Expr)
		}
		login, isPlain := m.awsLogin(provider)
		if !isPlain {
			return
		}
		delete(s.cluster, "token")
		s.cluster["eks"] = inlineObject(map[string]string{"name": data.file.source(name.Expr.Range()), "region": login["region"]})
		s.aws["profile"] = login["profile"]
		s.aws["role_arn"] = login["role_arn"]
	}
}

// awsLogin returns the region, profile and role of an aws provider that has no other way to log in.
func (m *module) awsLogin(provider string) (login map[string]string, isPlain bool) {
	login = map[string]string{}
	block, isConfigured := m.providerBlock(provider)
	if !isConfigured {
		return login, len(m.callers) == 0 && !m.hasUnreadFiles()
	}
	w := &writer{file: block.file}
	items := w.itemsOf(block.Body)
	for _, role := range blocksNamed(items, "assume_role") {
		items = append(items, w.itemsOf(role.block.Body)...)
	}
	for _, one := range items {
		switch {
		case slices.Contains([]string{"region", "profile", "role_arn"}, one.name) && one.attribute != nil && login[one.name] == "":
			login[one.name] = w.argument(one.attribute.Expr)
		case !slices.Contains([]string{"alias", "version", "assume_role", "default_tags", "ignore_tags", "allowed_account_ids"}, one.name):
			return nil, false
		}
	}
	return login, true
}

func (m *module) hasUnreadFiles() bool { return m.unread != "" }

func nameOfProvider(block *hclsyntax.Block) string {
	alias, _ := constantText(block.Body.Attributes["alias"])
	return strings.TrimSuffix(block.Labels[0]+"."+alias, ".")
}

func (m *module) providerBlock(name string) (located, bool) {
	for _, block := range m.blocks("provider") {
		if nameOfProvider(block.Block) == name {
			return block, true
		}
	}
	return located{}, false
}

// settingOrder is that in which a person would write them.
var settingOrder = slices.Concat([]string{"name", "region", "profile", "role_arn"}, clusterSettings, []string{"eks"})

func setEntries(entries map[string]string) (lines []string) {
	for _, name := range settingOrder {
		if entries[name] != "" {
			lines = append(lines, name+" = "+entries[name])
		}
	}
	return lines
}

func inlineObject(entries map[string]string) string {
	return "{ " + strings.Join(setEntries(entries), ", ") + " }"
}

// connection returns the part of the block's body that decides which cluster is reached, and as whom.
func (s providerSettings) connection() string {
	var body paragraph
	if lines := setEntries(s.cluster); len(lines) > 0 {
		body.set("cluster", "{\n"+strings.Join(lines, "\n")+"\n}")
	}
	if len(setEntries(s.aws)) > 0 {
		body.set("aws", inlineObject(s.aws))
	}
	return body.String()
}

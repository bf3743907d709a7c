package acceptance

import (
	"encoding/base64"
	"fmt"
	"strings"
)

func (f *fixture) addon(attributes ...string) {
	f.Helper()
	f.config("resource \"capt_flux_addon\" \"this\" {\nname = \"app\"\nnamespace = \"NS\"\n%s\n}\n"+
		`output "status" { value = "${capt_flux_addon.this.ready} ${capt_flux_addon.this.applied_revision}" }`, strings.Join(attributes, "\n"))
}

func (f *fixture) secretKey(name, key string) string {
	f.Helper()
	decoded, err := base64.StdEncoding.DecodeString(f.get("secret/"+name, ".data."+strings.ReplaceAll(key, ".", `\.`)))
	f.check(err)
	return string(decoded)
}

func (f *fixture) fluxCouldUninstall(name string) {
	f.Helper()
	could, _ := f.cluster.StandIn.Uninstalls.Load(f.expand(name))
	f.equal(fmt.Sprint(could), "true")
}

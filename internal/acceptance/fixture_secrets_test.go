package acceptance

// tells runs a command, and checks that its output has the texts and no trace of a canary.
func (f *fixture) tells(code int, command string, texts ...string) {
	f.Helper()
	f.hasNoCanary(f.exits(code, command, texts...))
}

func (f *fixture) hasNoCanary(text string) {
	f.Helper()
	for _, trace := range traces {
		f.has(text, "!"+trace)
	}
}

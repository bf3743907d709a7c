package acceptance

func (f *fixture) useProvider(built func() (string, error)) {
	f.Helper()
	if f.servedHere {
		f.Fatal("another build of the provider needs a real CLI")
	}
	folder, err := built()
	f.check(err)
	f.check(f.project.UseProvider(folder))
	if f.initialised {
		f.init()
	}
}

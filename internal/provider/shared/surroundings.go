package shared

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/capt-project/terraform-provider-capt/internal/objects/ownership"
	"github.com/capt-project/terraform-provider-capt/internal/provider/backend"
)

// Surroundings is what the provider learns from its process. Tests run many providers in one, each with its own.
type Surroundings struct {
	// Folder is the root module's, in which Terraform starts a provider.
	Folder string
	// CacheFolder is the user's, or "" if there is none.
	CacheFolder string
	// Command tells the Terraform command that started the provider from all others.
	Command string
	Getenv  func(name string) string
}

// OfThisProcess returns the surroundings of a provider that Terraform has started.
func OfThisProcess() Surroundings {
	folder, _ := os.Getwd() // Terraform does not run in a folder that it cannot resolve.
	cache, _ := os.UserCacheDir()
	return Surroundings{Folder: folder, CacheFolder: cache, Command: parentProcess(), Getenv: os.Getenv}
}

// parentProcess identifies the Terraform process. On Linux it includes the start time, since in a container each run may
// have the same process id.
func parentProcess() string {
	const startTime = 19
	parent := strconv.Itoa(os.Getppid())
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%s/stat", parent))
	afterName := stat[bytes.LastIndexByte(stat, ')')+1:]
	fields := strings.Fields(string(afterName))
	if len(fields) <= startTime {
		return parent
	}
	return parent + " " + fields[startTime]
}

// IsSet tells whether an environment variable is true. A Workspace that is being deleted never applies again, so
// only its environment can still change how a destroy goes.
func (s Surroundings) IsSet(variable string) bool {
	set, _ := strconv.ParseBool(s.Getenv(variable))
	return set
}

// dataFolder is Terraform's own folder.
func (s Surroundings) dataFolder() string {
	return cmp.Or(s.Getenv("TF_DATA_DIR"), filepath.Join(s.Folder, ".terraform"))
}

// StateName is what the marks in a cluster call this state.
type StateName struct {
	Origin string
	// FolderOrigin is the name by its working folder, which marks may still carry. It is "" under an `owner`.
	FolderOrigin string
}

// NameState names the state by the provider's `owner`, else by where it is stored, else by its folder.
func (s Surroundings) NameState(owner string) StateName {
	if owner != "" {
		return StateName{Origin: ownership.Origin(owner)}
	}
	selected, _ := os.ReadFile(filepath.Join(s.dataFolder(), "environment")) // The default workspace has no such file.
	workspace := cmp.Or(s.Getenv("TF_WORKSPACE"), strings.TrimSpace(string(selected)), "default")
	resolved, _ := filepath.EvalSymlinks(s.Folder)
	byFolder := ownership.FolderOrigin(workspace, cmp.Or(resolved, s.Folder))
	location, isKnown := backend.Locate(s.dataFolder(), s.Getenv)
	if !isKnown {
		return StateName{Origin: byFolder, FolderOrigin: byFolder}
	}
	return StateName{Origin: ownership.BackendOrigin(workspace, location.Type, location.Parts), FolderOrigin: byFolder}
}

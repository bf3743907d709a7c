package awsfake

import (
	"fmt"
	"net/http"
)

// Fault returns the error code with which to fail an action, or "" to let it pass. An action of EKS is a method and a path.
type Fault func(action string) string

// Fail sets the fault for the requests that an access key signs. moto enforces no policy, and never throttles.
func (f *Front) Fail(accessKey string, fault Fault) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.faults[accessKey] = fault
}

func (f *Front) fails(w http.ResponseWriter, accessKey, service, action string) bool {
	code := ""
	if fault := f.faults[accessKey]; fault != nil {
		code = fault(action)
	}
	switch {
	case code == "":
		return false
	case service == "ec2":
		refuseInEC2(w, code, "refused by the emulator")
	case service == "eks":
		refuseInEKS(w, code, "refused by the emulator")
	default:
		refuseQuery(w, http.StatusBadRequest, code)
	}
	return true
}

func refuseQuery(w http.ResponseWriter, status int, code string) {
	http.Error(w, fmt.Sprintf("<ErrorResponse><Error><Code>%s</Code><Message>refused by the emulator</Message></Error></ErrorResponse>", code), status)
}

// conflictsInIAM is true for the deletion of a role that an instance profile has, or of such a profile.
func (f *Front) conflictsInIAM(region, action, role, profile string) bool {
	switch action {
	case "DeleteRole":
		return len(Elements(f.query("iam", region, "ListInstanceProfilesForRole", "RoleName", role).Body.String(), "InstanceProfileName")) > 0
	case "DeleteInstanceProfile":
		return len(Elements(f.query("iam", region, "GetInstanceProfile", "InstanceProfileName", profile).Body.String(), "RoleName")) > 0
	}
	return false
}

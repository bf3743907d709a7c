package testenv

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/capt-project/terraform-provider-capt/internal/memo"
)

// Resident is one process of hashicorp/aws that serves all commands of a project. Terraform would start it several
// times in each, and every time load the schemas of its 2,000 types, which takes far longer than the command's work.
// So Terraform attaches to a front that passes all calls on, and shows only the types that the project's files name.
type Resident struct {
	// Stop ends the process and its front.
	Stop func()

	process *grpc.ClientConn
	folder  string
	schemas memo.Map[string, []byte]
}

// StartResident starts a provider in the project's present folder and environment, and has its commands attach to it.
func (e *Env) StartResident(p *Project, provider Provider) (*Resident, error) {
	socket, stopProcess, err := e.startPlugin(provider, p)
	if err != nil {
		return nil, err
	}
	r := &Resident{folder: p.Dir}
	r.process, err = grpc.NewClient("unix:"+socket, grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithDefaultCallOptions(grpc.ForceCodec(asItIs{}), grpc.MaxCallRecvMsgSize(math.MaxInt32)))
	listener, listenErr := net.Listen("unix", socket+".front")
	if err := errors.Join(err, listenErr); err != nil {
		return nil, err
	}
	front := grpc.NewServer(grpc.ForceServerCodec(asItIs{}), grpc.UnknownServiceHandler(r.relay), grpc.MaxRecvMsgSize(math.MaxInt32))
	go func() { _ = front.Serve(listener) }() // It ends with Stop.
	r.Stop = func() {
		front.Stop()
		_ = r.process.Close()
		stopProcess()
	}
	p.attachment = fmt.Sprintf(`TF_REATTACH_PROVIDERS={"%s/hashicorp/%s": {"Protocol": "grpc", "ProtocolVersion": 5, "Pid": %d, "Test": true, "Addr": {"Network": "unix", "String": %q}}}`,
		p.Registry(), provider.Name, os.Getpid(), listener.Addr())
	return r, nil
}

// magicCookie tells a provider that it was started on purpose. It is the same for all.
const magicCookie = "TF_PLUGIN_MAGIC_COOKIE=d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2"

func (e *Env) startPlugin(provider Provider, p *Project) (socket string, stop func(), err error) {
	installed, installErr := provider.folder()
	sockets, err := os.MkdirTemp(e.Dir, "plugin-")
	binaries, _ := filepath.Glob(filepath.Join(installed, "terraform-provider-*"))
	if err := errors.Join(installErr, err); err != nil || len(binaries) != 1 {
		return "", nil, errors.Join(err, fmt.Errorf("%s has no provider", installed))
	}
	command := exec.Command(binaries[0])
	command.Dir = p.Dir
	command.Env = append(slices.Clone(p.Env), magicCookie, "PLUGIN_PROTOCOL_VERSIONS=5", "PLUGIN_UNIX_SOCKET_DIR="+sockets, "GOGC=200",
		"TF_LOG_SDK=off", "TF_LOG_SDK_FRAMEWORK=off", "TF_LOG_PROVIDER_AWS=off", "TF_LOG_AWS_BASE=off")
	stop, err = e.start(command, func() error {
		entries, _ := os.ReadDir(sockets)
		if len(entries) == 0 || entries[0].Type()&fs.ModeSocket == 0 {
			return errors.New("it does not listen")
		}
		socket = filepath.Join(sockets, entries[0].Name())
		return nil
	})
	return socket, stop, err
}

// relay passes on a call of the provider's protocol, each of which has one request and one answer.
func (r *Resident) relay(_ any, call grpc.ServerStream) error {
	method, _ := grpc.MethodFromServerStream(call)
	if !strings.HasPrefix(method, "/tfplugin5.Provider/") {
		return status.Error(codes.Unimplemented, "a resident is not for its clients to stop or to listen to")
	}
	var request []byte
	if err := call.RecvMsg(&request); err != nil {
		return err
	}
	answer, err := r.answer(call.Context(), method, request)
	if err != nil {
		return err
	}
	return call.SendMsg(&answer)
}

func (r *Resident) answer(ctx context.Context, method string, request []byte) ([]byte, error) {
	ask := func() (answer []byte, err error) {
		err = r.process.Invoke(ctx, method, &request, &answer, grpc.WaitForReady(true))
		return answer, err
	}
	if !strings.HasSuffix(method, "/GetSchema") {
		return ask()
	}
	all, err := r.schemas.Get(ctx, method, ask)
	return onlyTypes(all, typesNamedIn(r.folder)), err
}

var awsType = regexp.MustCompile(`\baws_\w+`)

func typesNamedIn(folder string) map[string]bool {
	named := map[string]bool{}
	// A file that has just gone names nothing.
	_ = filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !slices.Contains([]string{".tf", ".hcl", ".tfstate"}, filepath.Ext(path)) {
			return nil
		}
		text, _ := os.ReadFile(path)
		for _, name := range awsType.FindAll(text, -1) {
			named[string(name)] = true
		}
		return nil
	})
	return named
}

// onlyTypes takes the other types out of an encoded schema. They are entries of maps, whose first field is the name.
func onlyTypes(schema []byte, wanted map[string]bool) (trimmed []byte) {
	for len(schema) > 0 {
		_, _, length := protowire.ConsumeField(schema)
		field := schema[:length]
		schema = schema[length:]
		name := firstOf(firstOf(field))
		if !bytes.HasPrefix(name, []byte("aws_")) || wanted[string(name)] {
			trimmed = append(trimmed, field...)
		}
	}
	return trimmed
}

// firstOf returns the content of a message's first field, if that is a string or a message.
func firstOf(message []byte) []byte {
	_, kind, length := protowire.ConsumeTag(message)
	if length < 0 || kind != protowire.BytesType {
		return nil
	}
	content, _ := protowire.ConsumeBytes(message[length:])
	return content
}

// asItIs is a codec that leaves messages encoded.
type asItIs struct{}

func (asItIs) Name() string { return "proto" }

func (asItIs) Marshal(message any) ([]byte, error) { return *message.(*[]byte), nil }

func (asItIs) Unmarshal(data []byte, message any) error {
	*message.(*[]byte) = slices.Clone(data)
	return nil
}

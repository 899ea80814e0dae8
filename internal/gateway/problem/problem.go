// Package problem defines the gateway's coded errors.
//
// Clients match on the codes, so one is never renamed or reused.
package problem

import (
	"context"
	"errors"
	"fmt"
	"maps"
)

// Code classifies a failure.
type Code string

// The codes are explained in docs/gateway.md.
const (
	WorkspaceNotFound    Code = "WORKSPACE_NOT_FOUND"
	WorkspaceNotAllowed  Code = "WORKSPACE_NOT_ALLOWED"
	WorkspaceNotReadable Code = "WORKSPACE_NOT_READABLE"
	WorkspaceNotRecorded Code = "WORKSPACE_NOT_RECORDED"
	WorkspaceMismatch    Code = "WORKSPACE_MISMATCH"
	InvalidPath          Code = "INVALID_PATH"
	InvalidArguments     Code = "INVALID_ARGUMENTS"
	OpenCodeNotAvailable Code = "OPENCODE_NOT_AVAILABLE"
	OpenCodeStartTimeout Code = "OPENCODE_START_TIMEOUT"
	OpenCodeUnavailable  Code = "OPENCODE_UNAVAILABLE"
	OpenCodeError        Code = "OPENCODE_ERROR"
	SessionNotFound      Code = "OPENCODE_SESSION_NOT_FOUND"
	SessionBusy          Code = "SESSION_BUSY"
	AgentNotFound        Code = "AGENT_NOT_FOUND"
	AgentTimeout         Code = "AGENT_TIMEOUT"
	AgentAborted         Code = "AGENT_ABORTED"
	AgentFailed          Code = "AGENT_EXECUTION_FAILED"
	ModelNotAvailable    Code = "MODEL_NOT_AVAILABLE"
	DiffUnavailable      Code = "DIFF_UNAVAILABLE"
	NotGitRepository     Code = "NOT_GIT_REPOSITORY"
	ConfigInvalid        Code = "CONFIG_INVALID"
	Internal             Code = "INTERNAL_ERROR"
)

// These are only for remote clients, and are explained in docs/remote.md.
const (
	Forbidden     Code = "FORBIDDEN"
	InvalidHandle Code = "INVALID_HANDLE"
	NotPending    Code = "NOT_PENDING"
	InputRefused  Code = "INPUT_REFUSED"
	RateLimited   Code = "RATE_LIMITED"
)

// Error says what happened and, where it can, what to do about it.
type Error struct {
	Code    Code           `json:"code"`
	Message string         `json:"message"`
	Details map[string]any `json:"details,omitempty"`
}

// New returns an error with no details.
func New(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// With returns a copy of the error that has one more detail.
func (e *Error) With(key string, value any) *Error {
	details := map[string]any{key: value}
	maps.Copy(details, e.Details)
	return &Error{Code: e.Code, Message: e.Message, Details: details}
}

func (e *Error) Error() string { return string(e.Code) + ": " + e.Message }

// From gives any error a code. It returns nil for nil.
func From(err error) *Error {
	if coded, ok := errors.AsType[*Error](err); ok || err == nil {
		return coded
	}
	if errors.Is(err, context.Canceled) {
		return New(AgentAborted, "the call was cancelled")
	}
	return New(Internal, "%v", err)
}

// Has reports whether err carries the code.
func Has(err error, code Code) bool { return err != nil && From(err).Code == code }

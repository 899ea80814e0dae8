// Package fault defines the coded errors that reach a model or a person.
//
// Prompts and scripts match on the codes, so one is never renamed or reused.
package fault

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
)

// Code classifies a failure.
type Code string

// The codes are explained in docs/troubleshooting.md.
const (
	UnknownAction      Code = "UNKNOWN_ACTION"
	InvalidArguments   Code = "INVALID_ARGUMENTS"
	SessionRequired    Code = "SESSION_REQUIRED"
	PageNotFound       Code = "PAGE_NOT_FOUND"
	PageLimit          Code = "PAGE_LIMIT"
	SessionLimit       Code = "SESSION_LIMIT"
	StaleElement       Code = "STALE_ELEMENT"
	TargetNotFound     Code = "TARGET_NOT_FOUND"
	AmbiguousTarget    Code = "AMBIGUOUS_TARGET"
	DialogOpen         Code = "DIALOG_OPEN"
	NavigationFailed   Code = "NAVIGATION_FAILED"
	ActionFailed       Code = "ACTION_FAILED"
	Timeout            Code = "TIMEOUT"
	Cancelled          Code = "CANCELLED"
	Busy               Code = "BUSY"
	PathDenied         Code = "PATH_DENIED"
	FileExists         Code = "FILE_EXISTS"
	ScriptDenied       Code = "SCRIPT_DENIED"
	URLDenied          Code = "URL_DENIED"
	WriteDenied        Code = "WRITE_DENIED"
	InputTooLarge      Code = "INPUT_TOO_LARGE"
	SecretDenied       Code = "SECRET_DENIED"
	AttachFailed       Code = "ATTACH_FAILED"
	ConfigInvalid      Code = "CONFIG_INVALID"
	BrowserNotFound    Code = "BROWSER_NOT_FOUND"
	BrowserStartFailed Code = "BROWSER_START_FAILED"
	BrowserLost        Code = "BROWSER_LOST"
	NoDisplay          Code = "NO_DISPLAY"
	ProfileInUse       Code = "PROFILE_IN_USE"
	ProfileUnsafe      Code = "PROFILE_UNSAFE"
	PortInUse          Code = "PORT_IN_USE"
	WorkerFailed       Code = "WORKER_FAILED"
	BrokerLost         Code = "BROKER_LOST"
	VersionMismatch    Code = "VERSION_MISMATCH"
	Internal           Code = "INTERNAL"
)

// Error says what happened and what to do about it.
type Error struct {
	Code    Code   `json:"code"`
	Message string `json:"message"`
	Hint    string `json:"hint,omitempty"`
}

// New returns an error whose message is one line about what happened.
func New(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// Advise returns a copy of the error that also says what to do.
func (e *Error) Advise(format string, args ...any) *Error {
	return &Error{Code: e.Code, Message: e.Message, Hint: fmt.Sprintf(format, args...)}
}

// At returns a copy of the error that first says where it happened.
func (e *Error) At(format string, args ...any) *Error {
	return &Error{Code: e.Code, Message: fmt.Sprintf(format, args...) + ": " + e.Message, Hint: e.Hint}
}

func (e *Error) Error() string {
	if e.Hint == "" {
		return fmt.Sprintf("%s: %s", e.Code, e.Message)
	}
	return fmt.Sprintf("%s: %s\n%s", e.Code, e.Message, e.Hint)
}

// From gives any error a code. It returns nil for nil.
func From(err error) *Error {
	if coded, ok := errors.AsType[*Error](err); ok || err == nil {
		return coded
	}
	switch {
	case errors.Is(err, context.Canceled):
		return New(Cancelled, "the call was cancelled").Advise("It may have taken effect: look at the page before you repeat it.")
	case errors.Is(err, context.DeadlineExceeded):
		return New(Timeout, "the browser did not answer in time").Advise("Try again.")
	default:
		return New(Internal, "%v", err).Advise("Try again. If it recurs, report it with the broker's log.")
	}
}

// Plain returns an error's words. For a file, those are its path and the cause, without the name of a system call.
func Plain(err error) string {
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return strings.Replace(err.Error(), failed.Op+" "+failed.Path, failed.Path, 1)
	}
	return err.Error()
}

// Has reports whether err carries the code.
func Has(err error, code Code) bool {
	coded, ok := errors.AsType[*Error](err)
	return ok && coded.Code == code
}

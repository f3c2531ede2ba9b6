package command

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

// patience is how long ended processes get to leave, as one that is inside a GPU driver can take a while.
const patience = 10 * time.Second

func shell(line string) *exec.Cmd {
	cmd := exec.Command(cmp.Or(os.Getenv("ComSpec"), "cmd.exe"))
	// cmd does not understand the escapes that Go would add. With /s it takes
	// off the outer quotes and leaves the rest as typed, and /d skips AutoRun.
	cmd.SysProcAttr = &syscall.SysProcAttr{CmdLine: syscall.EscapeArg(cmd.Path) + ` /d /s /c "` + line + `"`}
	return cmd
}

// start puts the command in a job object, which all that it starts inherits.
func start(cmd *exec.Cmd) (end func(), err error) {
	job, err := newJob()
	if err != nil {
		return nil, fmt.Errorf("no job object for it: %w", err)
	}
	cmd.SysProcAttr = cmp.Or(cmd.SysProcAttr, &syscall.SysProcAttr{})
	// Suspended, it can start nothing before it is in the job. In a group of its
	// own it does not get the console's Ctrl-C, which would pass for a crash.
	cmd.SysProcAttr.CreationFlags |= windows.CREATE_SUSPENDED | windows.CREATE_NEW_PROCESS_GROUP
	if err := cmd.Start(); err != nil {
		return nil, errors.Join(err, windows.CloseHandle(job))
	}
	if err := runInJob(job, uint32(cmd.Process.Pid)); err != nil {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		return nil, errors.Join(fmt.Errorf("it cannot be put in a job object: %w", err), windows.CloseHandle(job))
	}
	return func() {
		_ = windows.TerminateJobObject(job, 1)
		for deadline := time.Now().Add(patience); isActive(job) && time.Now().Before(deadline); {
			time.Sleep(10 * time.Millisecond)
		}
		_ = windows.CloseHandle(job)
	}, nil
}

// newJob makes a job whose processes end if telemd itself is killed, and exit
// on a crash instead of waiting behind an error dialog.
func newJob() (windows.Handle, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return 0, err
	}
	// The call takes its address as a number, so it must not be on a stack, which can move.
	if _, err := windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&jobLimits)), uint32(unsafe.Sizeof(jobLimits))); err != nil {
		return 0, errors.Join(err, windows.CloseHandle(job))
	}
	return job, nil
}

var jobLimits = windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION{BasicLimitInformation: windows.JOBOBJECT_BASIC_LIMIT_INFORMATION{
	LimitFlags: windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | windows.JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION,
}}

// runInJob adds a suspended process to a job, and lets it go on.
func runInJob(job windows.Handle, pid uint32) error {
	process, err := windows.OpenProcess(windows.PROCESS_SET_QUOTA|windows.PROCESS_TERMINATE, false, pid)
	if err != nil {
		return err
	}
	if err := errors.Join(windows.AssignProcessToJobObject(job, process), windows.CloseHandle(process)); err != nil {
		return err
	}
	// os/exec has closed the handle of its one thread, so look that up.
	threads, err := windows.CreateToolhelp32Snapshot(windows.TH32CS_SNAPTHREAD, 0)
	if err != nil {
		return err
	}
	defer func() { _ = windows.CloseHandle(threads) }()
	entry := windows.ThreadEntry32{Size: uint32(unsafe.Sizeof(windows.ThreadEntry32{}))}
	for err = windows.Thread32First(threads, &entry); err == nil; err = windows.Thread32Next(threads, &entry) {
		if entry.OwnerProcessID == pid {
			return resume(entry.ThreadID)
		}
	}
	return err
}

func resume(id uint32) error {
	thread, err := windows.OpenThread(windows.THREAD_SUSPEND_RESUME, false, id)
	if err != nil {
		return err
	}
	_, err = windows.ResumeThread(thread)
	return errors.Join(err, windows.CloseHandle(thread))
}

// jobAccounting is JOBOBJECT_BASIC_ACCOUNTING_INFORMATION.
type jobAccounting struct {
	_               [4]int64
	_, _            uint32
	activeProcesses uint32
	_               uint32
}

func isActive(job windows.Handle) bool {
	// Pinning puts it on the heap, where it stays put while the call has its address as a number.
	var pinner runtime.Pinner
	defer pinner.Unpin()
	accounting := new(jobAccounting)
	pinner.Pin(accounting)
	err := windows.QueryInformationJobObject(job, windows.JobObjectBasicAccountingInformation,
		uintptr(unsafe.Pointer(accounting)), uint32(unsafe.Sizeof(*accounting)), nil)
	return err == nil && accounting.activeProcesses > 0
}

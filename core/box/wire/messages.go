// Package wire is what package box and its helper process say to each other.
//
// The two are built and installed together, so the format has no version. It
// is written out by hand because the helper must start fast and stay small.
package wire

// Socket is the descriptor on which the helper finds the core.
const Socket = 3

// A Setup is the first message to a helper. It answers with [Ready].
type Setup struct {
	// Name is unique to this box. It names its control groups and its folder in HostTemp.
	Name, HostTemp string
	// Namespaces says that the helper is pid 1, with mounts of its own.
	Namespaces bool
	Confined   bool
	// Launcher tells a copy of the helper to confine itself and become the next program.
	Launcher bool
	// Mounts and Links make up all that exists in a box with namespaces. Parents come first.
	Mounts              []Grant
	Links               []Link
	Rules               []Grant
	Network             []Destination
	AnyNetwork, NoSpawn bool
	Limits              Limits
}

// A Grant gives access to a path, which holds no symbolic link, and to all below it.
type Grant struct {
	Path   string
	Access Access
}

// An Access is one kind of grant.
type Access int

// The kinds of grant.
const (
	// Reach lets a path be entered, and no more.
	Reach Access = iota
	List
	Read
	Write
	Device
	Connect
)

// A Link is a symbolic link on the way to something granted.
type Link struct{ Path, Target string }

// Limits are zero where unset. CPU is in nanoseconds.
type Limits struct {
	Memory, CPU, Processes, Temp int64
	// The control groups below which the helper makes its own. Unified means version 2.
	MemoryGroup, CPUGroup, ProcessesGroup string
	Unified                               bool
}

// Ready says where programs find their private folders, or why there is no box.
type Ready struct {
	Temp, Home string
	// Failure is empty if the box is ready.
	Failure string
	Lacks   Lack
}

// A Lack is the part of a host that a failure comes down to.
type Lack int

// What a host can lack.
const (
	LacksNothing Lack = iota
	LacksNamespaces
	LacksLandlock
	LacksSeccomp
	LacksControlGroups
)

// A Start asks for one run. With it come descriptors for standard input, output
// and error unless Terminal, then one for descriptor 3 if Reply, then the program if File.
type Start struct {
	Path, Dir, Keep       string
	Args, Env             []string
	Terminal, Reply, File bool
	// Forks lets the program stay as a template, from which later starts of it are forked.
	Forks         bool
	Rows, Columns int
}

// A Stop ends the current run. Between runs it means nothing.
type Stop struct {
	AtOnce bool
	// Grace is in nanoseconds. It comes with the stop, since a process may have begun before its call.
	Grace int64
}

// A Tally starts the current run's count of CPU time anew. If Wanted, the helper
// first tells the counts so far, in an [End] that is Running. From the helper,
// it says that a destination has been refused since the last.
type Tally struct{ Wanted bool }

// A Terminal comes with both sides of the run's pseudo-terminal.
type Terminal struct{}

// A Relay comes with a connection that the program made to a granted destination.
type Relay struct{ Destination Destination }

// An End is the last message of a run. The kept file, if any, comes with it.
type End struct {
	// Step and Errno say why the program did not start, if it did not.
	Step  string
	Errno int
	// Status is as wait(2) gives it.
	Status           int
	Stopped, Running bool
	Limit            string
	CPU, PeakMemory  int64
	Refused          []string
}

// StepExec is the step of a start that fails through a fault in the command or its folder.
const StepExec = "execute"

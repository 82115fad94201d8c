package run

// A Delegation is what a request carries when one ael sends it to another, a
// worker. It holds no secret, and the worker gives nothing beyond its own declaration.
type Delegation struct {
	// ID is the run's id on both sides. The worker runs an id once.
	ID string
	// Tenant is whom the caller acts for. It lies within the caller's own tenant on the worker.
	Tenant string
	// Remaining is the time left, so that clocks need not agree.
	Remaining Duration
	// Permissions name paths from the project's folder or from "~", where they lie there.
	Permissions Permissions
	// Approved says that a person has approved the run.
	Approved bool
	// Again lets a repeatable run start once more, if its outcome was lost.
	Again bool
	// Reads and Writes are the input fields that name files, and Files what they name.
	Reads, Writes []string
	Files         []File
	// Received is the id of an earlier run whose outcome the caller is known to have. It does not travel.
	Received string
}

// Size is that of a delegated request's input and files.
func (r *Request) Size() Size {
	size := Size(len(r.Input))
	for _, file := range r.Delegation.Files {
		size += Size(len(file.Field) + len(file.Name) + len(file.Below) + len(file.Data))
	}
	return size
}

// A File is a file or folder that travels with a run.
type File struct {
	// Field is the input field that gave Name. Below leads from there into a folder, and is "." for Name itself.
	Field      string `json:"field"`
	Name       string `json:"name"`
	Below      string `json:"below"`
	Folder     bool   `json:"folder,omitzero"`
	Executable bool   `json:"executable,omitzero"`
	Data       []byte `json:"data,omitempty"`
}

// NoWorkerHint goes with an address at which nothing answers.
const NoWorkerHint = "check that ael worker runs there"

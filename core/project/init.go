package project

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/ael-lang/ael/schemas/run"
)

const starter = `// Each call here makes one program a typed, confined tool. To add one:
//
//	ael draft PROGRAM >> ael.cue
//
// Or write it yourself. This one needs: ael pack add execution/process
//
//	calls: count_words: {
//		description: "Count the words in a text."
//		pack:        "execution/process"
//		program:     "wc"
//		args: ["-w"]
//		input: text: string
//		stdin: from: "text"
//		result: int & >=0
//	}

calls: {}
`

// Init starts a project in a folder, which it makes if need be, and returns
// the path of the new ael.cue. It never replaces one.
func Init(dir string) (path string, err error) {
	path = filepath.Join(dir, FileName)
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return "", cannotInit(err)
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return "", run.Problemf("", "%s exists already, and is left as it is", path).Hintf("see its calls with ael list")
	}
	if err != nil {
		return "", cannotInit(err)
	}
	_, err = file.WriteString(starter)
	if err := errors.Join(err, file.Close()); err != nil {
		_ = os.Remove(path)
		return "", cannotInit(err)
	}
	return path, nil
}

func cannotInit(cause error) error {
	return run.Problemf("", "cannot start a project: %v", cause).Hintf("name a folder that you can write to with ael -C DIR init")
}

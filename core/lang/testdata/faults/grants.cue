grants: granted: {calls: ["score", "run_scorer", "count", "add", "ping"], folders: notes: {path: "notes", access: "read"}}
grants: silent: folders: notes: {path: "notes", access: "read"}

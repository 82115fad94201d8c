grants: granted: {calls: ["score", "run_scorer", "count", "add", "ping"], folders: notes: {path: "notes", access: "read"}}
grants: silent: folders: notes: {path: "notes", access: "read"}
grants: shut_in: calls: ["ping"]
grants: wider: folders: notes: {path: "notes", access: "write"}
grants: narrower: folders: notes: {path: "notes", access: "read"}
grants: granted_child: limits: depth: 10

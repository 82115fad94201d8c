version: v2
plugins:
  - local: [go, tool, -modfile=tools/tools.mod, protoc-gen-go]
    out: .
    opt: module=github.com/ael-lang/ael
  - local: [go, tool, -modfile=tools/tools.mod, protoc-gen-go-grpc]
    out: .
    opt: module=github.com/ael-lang/ael

# Dependencies are declared in MODULE.bazel.

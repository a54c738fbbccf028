/** The programs by which a directory on the operator's PATH is known to hold a toolchain. */
export const PROGRAMS = [
  ...['node', 'npm', 'npx', 'corepack', 'pnpm', 'pnpx', 'yarn', 'bun', 'bunx', 'deno'],
  ...['python', 'python3', 'uv', 'uvx', 'poetry', 'pipenv', 'pdm', 'hatch', 'tox', 'nox', 'ruff'],
  ...Array.from({ length: 12 }, (_, index) => `python3.${index + 8}`),
  ...['cargo', 'rustc', 'rustup', 'rustdoc', 'rustfmt', 'cargo-fmt', 'cargo-clippy', 'clippy-driver'],
  ...['go', 'gofmt', 'golangci-lint', 'java', 'javac', 'mvn', 'gradle'],
  ...['cc', 'c++', 'gcc', 'g++', 'clang', 'clang++', 'make', 'cmake', 'ctest', 'ninja', 'meson'],
  ...['pkg-config', 'protoc', 'just', 'rg'],
];

/** The operator's variables that choose a toolchain or its flags, as conda's and SDKMAN's activation sets them. */
export const TOOLCHAIN_VARIABLES =
  /^(JAVA_HOME|GOROOT|GOTOOLCHAIN|RUSTUP_TOOLCHAIN|PYENV_VERSION|CC|CXX|CPP|AR|LD|RANLIB|(C|CXX|CPP|LD)FLAGS|PKG_CONFIG_PATH|CMAKE_PREFIX_PATH|CONDA_BUILD_SYSROOT|CARGO_TARGET_\w+_LINKER)$/;

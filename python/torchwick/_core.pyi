from torchwick._reporter import Reporter

class InlineCode:
    cpp: list[str]
    cuda: list[str]
    functions: list[tuple[str, str]] | None
    implicit_headers: bool
    torch_errors: bool
    gil_not_used: bool

class Request:
    name: str
    files: list[str]
    code: InlineCode | None
    cflags: list[str]
    cuda_flags: list[str]
    ldflags: list[str]
    include_paths: list[str]
    build_directory: str
    with_cuda: bool | None
    headers: str
    torch_target: str
    arch: str | None
    is_python_module: bool
    is_standalone: bool
    keep_intermediates: bool
    use_pch: bool
    force: bool

class Site:
    own_headers: str
    torch_root: str
    torch_flags: list[str]
    python_abi: str
    python_headers: list[str]
    python_folders: list[str]

class Result:
    path: str
    lasting_path: str
    is_lean: bool
    reason: str
    cached: bool
    temporary_folder: str

class KernelRequest:
    source: str
    name: str
    architecture: str
    include_folders: list[str]
    flags: list[str]
    force: bool

class CompiledKernel:
    image: bytes
    symbol: str
    parameters: list[tuple[str, int]]
    cached: bool

class Entry:
    folder: str
    notes: list[tuple[str, str]]
    bytes: int
    last_used: int

class Cache:
    root: str
    limit: int
    def entries(self) -> list[Entry]: ...
    def prune(self, size: int, /) -> int: ...

def build(request: Request, site: Site, reporter: Reporter, /) -> Result: ...
def compile_kernel(request: KernelRequest, site: Site, /) -> CompiledKernel: ...
def describe_cuda_kit(site: Site, /) -> str: ...
def format_size(size: int, /) -> str: ...
def parse_record(text: str, /) -> list[tuple[str, str]]: ...
def parse_size(text: str, origin: str, /) -> int: ...
def read_binary(path: str, /) -> tuple[str, list[str]]: ...
def replace_with_copy(path: str, original: str, /) -> None: ...
def torch_release(root: str, /) -> tuple[int, int]: ...

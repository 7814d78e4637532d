"""Source cannot tell that it is built lean: it gets torch's answer, or torch's headers."""

import os
import sysconfig
from pathlib import Path

import pytest
import torch
from torch.utils.cpp_extension import include_paths

import torchwick
from helpers import GXX, build_value, needs_lean, run_python, script, value_of, value_source, write

pytestmark = needs_lean

HALF = "#include <c10/util/Half.h>\n"
ATEN = "#include <ATen/ATen.h>\n"


def lean_value(expression, before, **options):
    source = write("k.cpp", value_source(expression, before))
    return build_value(source, headers="lean", **options)[0]


def obstacle(text, **options):
    with pytest.raises(RuntimeError, match="with lean headers") as failure:
        torchwick.build("k", write("k.cpp", text), headers="lean", **options)
    return str(failure.value).split("\n")[0]


def branch(condition):
    return f"#if {condition}\n#define V 1\n#else\n#define V 0\n#endif\n"


def torch_has(header):
    folders = [*include_paths(), sysconfig.get_path("include")]
    return any(Path(folder, header).is_file() for folder in folders)


@pytest.mark.parametrize(
    "header",
    [
        "ATen/Parallel.h",
        "ATen/ops/add.h",
        "ATen/ops/of_a_later_release.h",
        "THC/THCDeviceUtils.cuh",
        "THC/THC.h",
        "torch/csrc/api/include/torch/types.h",
        "Python.h",
        "no/such.h",
    ],
)
def test_has_include_is_answered_by_the_installed_torch(header):
    included = "" if torch_has(header) else f"#include <{header}>\n"
    text = f"{HALF}#define HAS(x) __has_include(x)\n#define NAME <{header}>\n"
    text += f"#if __has_include(<{header}>)\n{included}#endif\n"
    assert lean_value("V", text + branch(f"HAS(<{header}>) && HAS(NAME)")) == torch_has(header)


@pytest.mark.parametrize(
    "condition",
    [
        "__has_include(<patchlevel.h>)",
        "__has_include(<torch/nn.h>)",
        '__has_include("c10/util/Registry.h")',
        "__has_include(<torchwick/abi.h>)",
        "__has_include(<torchwick_lean/base.h>)",
        "__has_include(TEXT(ATen/Version.h))",
        "__has_include(IN_ATEN(Version))",
    ],
)
def test_a_header_that_only_one_kind_of_build_has_is_not_guessed(condition):
    macros = "#define TEXT(x) #x\n#define IN_ATEN(x) <ATen/x.h>\n"
    assert "k.cpp:3: the source tests" in obstacle(macros + branch(condition))


@pytest.mark.parametrize(
    "macro", ["PATH_MAX", "_POSIX_TIMERS", "INT_MAX", "EOF", "__cpp_lib_tuples_by_type"]
)
def test_a_system_macro_that_torch_brings_is_there(macro):
    assert lean_value("V", "#include <torch/extension.h>\n" + branch(f"defined({macro})")) == 1


def test_a_macro_that_torch_does_not_bring_is_not():
    assert lean_value("FLT_MAX", ATEN + "constexpr int FLT_MAX = 3;") == 3
    assert lean_value("V", ATEN + branch("defined(MAP_SHARED)")) == 0


@pytest.mark.parametrize("macro", ["FLT_MAX", "M_PI", "TORCH_CHECK", "C10_UTIL_LOGGING_H_"])
def test_a_macro_that_a_small_header_may_not_bring_is_not_guessed(macro):
    text = f"#include <c10/macros/Export.h>\n#ifndef {macro}\n#define {macro}\n#endif"
    assert f"k.cpp:2: the source tests {macro}" in obstacle(text)


def test_a_missing_macro_does_not_become_its_own_name():
    text = "#define S(x) #x\n#define TEXT(x) S(x)\nconst char* mode = TEXT(AT_PARALLEL_OPENMP);"
    assert "AT_PARALLEL_OPENMP" in obstacle(ATEN + text)


def test_an_option_of_torchs_headers_gets_them():
    assert "STRIP_ERROR_MESSAGES" in obstacle(ATEN, extra_cflags=["-DSTRIP_ERROR_MESSAGES"])


@pytest.fixture
def system_folder(monkeypatch):
    folder = Path("system").absolute()
    folder.mkdir()
    monkeypatch.setenv("CXX", str(script("cxx", f'exec {GXX} -isystem {folder} "$@"')))
    return folder


def test_the_compilers_own_folders_are_checked_too(system_folder):
    write(system_folder / "outer.h", "#include <sys/mman.h>\n#include <library/inner.h>")
    inner = write(system_folder / "library/inner.h", branch("defined(EOF)"))
    assert lean_value("V", ATEN + "#include <outer.h>") == 1
    write(inner, branch("defined(C10_BUILD_SHARED_LIBS)"))
    assert "inner.h:1: the source tests C10_" in obstacle(ATEN + "#include <outer.h>")


def test_a_system_header_does_not_stand_in_for_one_of_pythons(system_folder):
    write(system_folder / "patchlevel.h", "")
    assert "a lean build would read" in obstacle(ATEN + "#include <patchlevel.h>")


def test_a_header_whose_name_is_pieced_together_is_checked():
    write("parts/config.h", branch("defined(AT_PARALLEL_OPENMP)"))
    text = ATEN + "#define TEXT(x) #x\n#define PART(x) TEXT(parts/x.h)\n#include PART(config)"
    assert "config.h:1: the source tests AT_PARALLEL_OPENMP" in obstacle(text)


DETECTIONS = {
    "trailing": "template <class T> auto has(T t, int) -> decltype(t.is_nested(), 1);",
    "void_t": "template <class T> struct Has<T, std::void_t<decltype(&T::grad_fn)>> {};",
    "alias": "template <class T> using Names = decltype(std::declval<T>().sym_nbytes());",
    "requires": "template <class T> constexpr bool has = requires(T t) { t.weak_use_count(); };",
    "macro": "#define HAS(m) template <class T> auto has_##m(T t) -> decltype(t.m())\nHAS(use_count);",
    "macro's requires": "#define HAS(t) requires { t.weak_use_count(); }",
    "sizeof": "template <class T> char has(char (*)[sizeof(((T*)0)->is_nested())]);",
}
OWN_DETECTIONS = {
    "overload": "template <class T> auto has(T t) -> decltype(t.suggest_memory_format(true));",
    "function": "template <class P> auto has(P p) -> decltype(at::from_blob(p, {1}, [](void*) {}));",
    "operator": "template <class T> concept Ordered = requires(T t) { t < t; };",
    "constructor": "bool b = std::is_constructible_v<at::Device, const char*>;",
    "layout": "int n = sizeof(at::Scalar);",
    "holder's layout": "struct P { at::Scalar s; };\nint n = sizeof(P);",
    "alias's constructor": "using D = at::Device;\nbool b = std::is_constructible_v<D, const char*>;",
    "concept": "bool b = std::regular<at::Scalar>;",
    "after two headings": "#if A\nvoid f(int a,\n#else\nvoid f(\n#endif\nint b);\nint n = sizeof(at::Scalar);",
    "any operands": "template <class T> std::ostream& operator<<(std::ostream&, const T&);",
    "type name": "auto name = typeid(at::Half).name();",
}


@pytest.mark.parametrize("kind", DETECTIONS | OWN_DETECTIONS)
def test_source_that_asks_what_a_type_has_gets_torchs_types(kind):
    assert "asks what a type has" in obstacle(ATEN + (DETECTIONS | OWN_DETECTIONS)[kind])


@pytest.mark.parametrize("kind", DETECTIONS)
def test_so_does_a_library_that_asks_for_a_member_that_lean_lacks(kind):
    write("third/library/has.h", DETECTIONS[kind])
    text = ATEN + "#include <library/has.h>"
    assert "has.h:" in obstacle(text, extra_include_paths=["third"])


def test_a_librarys_question_matters_only_if_the_source_names_a_class_that_lacks_the_answer():
    write(
        "third/library/has.h",
        "namespace library { struct Generator {}; }\nlibrary::Generator own;\n"
        "template <class T, class = std::void_t<decltype(&T::unsafeReleaseGeneratorImpl)>> struct Has {};",
    )
    text = ATEN + "#include <library/has.h>\n"
    assert lean_value("3", text, extra_include_paths=["third"]) == 3
    for use in ("at::Generator* one;", "using namespace at;\nGenerator* one;"):
        assert "(unsafeReleaseGeneratorImpl)" in obstacle(text + use, extra_include_paths=["third"])


def test_questions_that_torch_has_no_part_in_stay_lean():
    write("third/library/has.h", "template <class T> auto twice(T t) -> decltype(t + t);")
    text = """
        #include <library/has.h>
        template <class T> auto has(T t, int) -> decltype(t.my_tile(), 1) { return 1; }
        template <class T> int has(T, long) { return 2; }
        template <class V> void first(V&, typename V::value_type*) {}
        template <class T, class = std::enable_if_t<std::is_same_v<T, at::Half>>>
        int size_of(T) { static_assert(std::is_trivially_copyable_v<T>); return sizeof(at::Half); }
    """
    value = "has(at::Tensor(), 0) * 10 + size_of(at::Half())"
    assert lean_value(value, ATEN + text, extra_include_paths=["third"]) == 22


@pytest.mark.parametrize(
    "text",
    [
        "template <class T> int toUnderlying(T) { return 0; }\nauto a = toUnderlying(at::kQInt8);",
        "template <class T> int toString(const T&) { return 0; }\nauto a = toString(at::kStrided);",
    ],
)
def test_a_call_does_not_miss_a_function_in_its_arguments_namespace(text):
    assert "torch has overloads of this function" in obstacle(ATEN + text)


def test_a_plain_swap_stays_lean():
    text = (
        "using namespace at;\nusing std::swap;\nint swapped(int a, int b) { swap(a, b); return a; }"
    )
    assert lean_value("swapped(1, 2)", ATEN + text) == 2


def test_a_function_with_one_of_torchs_names_stays_lean_on_plain_arguments():
    text = "template <class T> int toUnderlying(T t) { return t; }"
    assert lean_value("toUnderlying(4)", ATEN + text) == 4


@pytest.mark.parametrize(
    "handler",
    [
        "using Failure = std::length_error;\nint f() try { return g(); } catch (const Failure&) { return 1; }",
        "#define ON(type) catch (const type&) { return 1; }\nint f() try { return g(); } ON(std::length_error)",
        "int f() try { return g(); } catch (std::exception& e) { return !!dynamic_cast<std::logic_error*>(&e); }",
    ],
)
def test_a_standard_exception_is_caught_under_any_name(handler):
    thrower = "int g() { return at::tensor_split(at::ones({2}), int64_t{1} << 61).size(); }\n"
    assert lean_value("f()", ATEN + thrower + handler) == 1


def test_throwing_a_standard_exception_stays_lean():
    text = """#include <stdexcept>
        struct Mine : std::runtime_error { using std::runtime_error::runtime_error; };
        int f() try { throw Mine("x"); } catch (const Mine&) { return 3; }
    """
    assert lean_value("f()", ATEN + text) == 3


def test_the_standard_is_that_of_torchs_builder():
    builder = Path(torch.utils.cpp_extension.__file__).read_text()
    expected = 20 if "['-fPIC', '-std=c++20']" in builder else 17
    assert lean_value("__cplusplus / 100 % 100", HALF) == expected


def test_another_torchs_standard_is_another_build(tmp_path):
    source = write("k.cpp", value_source("__cplusplus / 100 % 100", HALF))
    values = []
    for version in ("2.10.0", "2.12.0"):
        write(f"{version}/torch/__init__.py", "")
        write(f"{version}/torch/version.py", f"# version\n__version__ = '{version}'")
        code = f"import torchwick; print(torchwick.build('k', {str(source)!r}))"
        values.append(value_of(run_python(code, PYTHONPATH=tmp_path / version)))
    assert values == [17, 20]


@pytest.mark.parametrize(
    ("expression", "flags"),
    [
        ("omp_get_max_threads() > 0", ["-fopenmp"]),
        ("sysconf(_SC_NPROCESSORS_CONF) > 0 && sizeof(struct itimerval) == 32", []),
        ("sizeof(timeval) == 16 && getpagesize() > 0", []),
        ("std::strlen(strerror(EINVAL)) > 0 && ::toupper('a') == 'A'", []),
    ],
)
def test_the_c_library_that_torch_brings_needs_no_include(expression, flags):
    assert lean_value(expression, "#include <torch/extension.h>", extra_cflags=flags) == 1


def test_a_name_of_a_newer_c_library_is_not_called_a_mistake(system_folder):
    write(system_folder / "dlfcn.h", "#include_next <dlfcn.h>\nint newer_function();")
    write(system_folder / "unistd.h", "#include_next <unistd.h>\nint newer_function();")
    stop = f'case "$*" in *torch/csrc/api/include*) exit 1;; esac; exec {os.environ["CXX"]} "$@"'
    with pytest.MonkeyPatch.context() as patch, pytest.raises(RuntimeError) as failure:
        patch.setenv("CXX", str(script("stops", stop)))
        torchwick.build_inline("k", "int f() { return newer_function(); }")
    assert "would not cure" not in str(failure.value)


def test_a_record_holds_no_source_and_no_folder():
    source = write("secret/k.cpp", "#include <c10/core/QScheme.h>  // not for customers")
    binary = torchwick.build("k", source, is_python_module=False, output="out.so")
    assert "not for customers" in torchwick.build_info(binary).reason
    record = torchwick._core.read_binary(str(binary))[0]
    assert record.reason == "k.cpp:1: the lean headers cannot serve this line"
    assert b"customers" not in binary.read_bytes()

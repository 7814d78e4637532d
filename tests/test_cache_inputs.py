"""Every file that a tool reads is an input, however it was named."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

import torchwick
from helpers import (
    GXX,
    NVCC,
    build_value,
    fake_compiler,
    logged,
    needs,
    needs_lean,
    needs_nvcc,
    script,
    value_source,
    write,
)

pytestmark = needs_lean

ANGLED = value_source("V", "#include <v.h>")
LINKED = value_source("g()", 'extern "C" int g();')
OPTIONAL = "\n#define V 2\n#else\n#define V 1\n#endif"
BLOB = '\nextern "C" [[gnu::visibility("hidden")]] const char blob[];'
CLANG = needs("clang++")


def define(path):
    return f'mkdir -p $(dirname {path}); echo "#define V $N" > {path}'


def archive(path, how="rcs"):
    return f'echo "int g() {{ return $N; }}" | gcc -fPIC -xc -c - -o g.o; ar {how} {path} g.o'


def embedding(directive, before=""):
    code = f'asm(".pushsection .rodata\\nblob: " {directive} "\\n.popsection");'
    return value_source("blob[0] - 48", before + code + BLOB)


def shell(command, number=1):
    subprocess.run(command, shell=True, check=True, env=os.environ | {"N": str(number)})


@pytest.fixture
def follows(monkeypatch):
    """Runs `first` with N=1 and `then` with N=2, and after each the binary must give N."""

    def check(text, first, then=None, *, c=(), ld=(), cuda=(), is_stored=True, **variables):
        def placed(words):
            return [word.replace("$P", str(Path.cwd())) for word in words]

        for folder in "ab":
            Path(folder).mkdir()
        source = write("k.cu" if cuda else "k.cpp", *placed([text]))
        for name, value in variables.items():
            monkeypatch.setenv(name, *placed([value]))
        flags = {"extra_cflags": c, "extra_ldflags": ld, "extra_cuda_cflags": cuda}
        options = {name: placed(words) for name, words in flags.items()}
        shell(first)
        assert build_value(source, **options) == (1, False)
        assert build_value(source, **options) == (1, is_stored)
        shell(then or first, 2)
        assert build_value(source, **options) == (2, False)

    return check


@pytest.mark.parametrize("folder", ["job@2", "lr=0.1", "a,b"])
def test_nested_response_files(follows, folder):
    write("outer", f"@{Path.cwd()}/{folder}/inner -DUNUSED=`")
    follows(value_source("V"), f"mkdir -p {folder}; echo -DV=$N > {folder}/inner", c=["@$P/outer"])


def test_a_response_file_in_cxx(follows):
    follows(value_source("V"), "echo -DV=$N > flags", CXX="g++ @$P/flags")


def test_a_wrapper_that_reads_its_flags(follows):
    script("cxx", f'exec g++ $(cat {Path.cwd()}/flags) "$@"')
    follows(
        value_source("sizeof(E) == 4 ? 1 : 2", "enum E { e };"),
        "echo > flags",
        "echo -fshort-enums > flags",
        CXX="$P/cxx",
    )


@pytest.mark.parametrize("compiler", ["g++", pytest.param("clang++", marks=CLANG)])
@pytest.mark.parametrize("in_wrapper", [False, True])
def test_mmd_hides_no_system_header(follows, compiler, in_wrapper):
    write("flags", "-MMD")
    script("cxx", f'exec {compiler} -MMD "$@"')
    flags = ["-isystem $P/a"] + ([] if in_wrapper else ["@$P/flags"])
    follows(ANGLED, define("a/v.h"), c=flags, CXX="$P/cxx" if in_wrapper else compiler)


@pytest.mark.parametrize(
    "flag", ["--include-directory=$P/a", "-iprefix $P/ -iwithprefixbefore a", "--sysroot=$P -I=/a"]
)
def test_a_new_header_in_a_folder_however_named(follows, flag):
    follows(ANGLED, define("b/v.h"), define("a/v.h"), c=[flag, "-idirafter $P/b -I/usr/include"])


@pytest.mark.parametrize(
    ("first", "then"),
    [
        ("ln -s ../later.h a/v.h; sleep 2.1", define("later.h")),
        ("mkdir a/v.h", "rmdir a/v.h;" + define("a/v.h")),
        ("mv a c; ln -s c a", define("d/v.h") + "; ln -sfn d a"),
    ],
    ids=["broken link", "folder", "linked folder"],
)
def test_what_a_search_passed_over(follows, first, then):
    follows(ANGLED, define("b/v.h") + ";" + first, then, CPATH="$P/a:$P/b")


def test_a_new_header_that_hides_a_lean_one(follows):
    text = value_source("V", "#include <c10/util/Half.h>\n#ifdef V\n#else\n#define V 1\n#endif")
    follows(text, "true", define("a/c10/util/Half.h"), c=["-I$P/a"])


@pytest.mark.parametrize(
    ("test", "is_stored"),
    [
        ("#if __has_include(FROM_FLAG)", True),
        ("#define A <option>\n#define B A\n#if __has_include(B)", True),
        ("#define HAVE(x) __has_include(x)\n#if HAVE( \\\n<option>)", True),
        ("#define TEXT(x) #x\n#if __has_include(TEXT(option))", False),
    ],
    ids=["flag", "macros", "wrapper", "pieced"],
)
def test_has_include_of_a_macro(follows, test, is_stored):
    flags = ["-I$P/a", "'-DFROM_FLAG=\"option\"'"]
    follows(
        value_source("V", test + OPTIONAL), "true", "touch a/option", c=flags, is_stored=is_stored
    )


@pytest.mark.parametrize("is_new", [False, True])
def test_the_users_precompiled_header(follows, is_new):
    make = define("b/v.h") + "; g++ -std=c++20 -fPIC -x c++-header b/v.h -o v.h.gch"
    follows(
        value_source("V", '#include "v.h"'),
        define("v.h") if is_new else make,
        make,
        c=["-std=c++20"],
    )


def test_specs_and_what_they_include(follows):
    write("outer", f"%include <{Path.cwd()}/inner>\n")
    follows(value_source("V"), "printf '*cpp:\\n+ -DV=%s\\n\\n' $N > inner", c=["-specs=$P/outer"])


def test_a_new_assembler_in_a_folder_that_b_names(follows):
    script("as", 'for w; do case $w in *.s) sed -i s/12345/12346/ $w;; esac; done; exec as "$@"')
    text = value_source("n - 12344", "static volatile int n = 12345;")
    follows(text, "true", "cp as a", c=["-B$P/a"])


def test_a_profile_that_is_not_named_is_not_stored():
    source = write("k.cpp", value_source(1))
    for _ in range(2):
        assert build_value(source, extra_cflags=f"-fprofile-use={Path.cwd()}") == (1, False)


@pytest.mark.parametrize(
    ("text", "first", "then"),
    [
        (
            embedding('EMBED("$P/a/w")', '#define EMBED(f) ".inc" "bin \\"" f "\\""\n'),
            "echo $N > a/w",
            None,
        ),
        (embedding('".incbin \\"w\\""'), "echo $N > b/w", "echo $N > a/w"),
        (embedding('".include \\"w\\""'), """echo '.incbin "x"' > a/w; echo $N > b/x""", None),
    ],
    ids=["macro", "hidden", "nested"],
)
def test_what_the_assembler_reads(follows, text, first, then):
    follows(text, first, then, c=["-Wa,-I$P/a,-I$P/b"])


@pytest.mark.parametrize("compiler", ["g++ -flto", pytest.param("clang++", marks=CLANG)])
def test_an_assembler_that_does_not_tell_leaves_nothing_stored(follows, compiler):
    text = embedding('".include \\"$P/w\\""')
    follows(text, """echo ".incbin \\"$PWD/x\\"" > w; echo $N > x""", CXX=compiler, is_stored=False)


@pytest.fixture(params=["bfd", "gold", "lld", "mold"])
def linker(request, monkeypatch):
    if not shutil.which(f"ld.{request.param}"):
        pytest.skip(f"no {request.param}")
    Path("a (copy)").mkdir()
    monkeypatch.chdir("a (copy)")
    return f"-fuse-ld={request.param}"


def test_a_thin_archive_behind_a_script(follows, linker):
    write("libs.so", "INPUT(-lg)")
    change = archive("unused.a")
    follows(LINKED, archive("b/libg.a", "rcsT"), change, ld=[linker, "-L$P", "-L$P/b", "-ls"])


def test_a_script_that_stands_for_a_library(follows, linker):
    make = archive("lib$N.a") + '; echo "INPUT(-l$N)" > libs.so'
    follows(LINKED, make, ld=[linker, "-L$P", "-ls"])


@pytest.mark.parametrize("is_old", [False, True])
def test_a_script_that_another_includes(follows, is_old):
    write("outer.ld", "INCLUDE inner.ld")
    refusal = "*--dependency-file*) echo 'ld: unrecognized option --dependency-file' >&2; exit 1"
    script("old", f'case "$*" in {refusal};; esac; exec g++ "$@"')
    make = archive("lib$N.a") + '; echo "INPUT(-l$N)" > inner.ld'
    flags = ["-L$P", "$P/outer.ld"]
    follows(LINKED, make, ld=flags, is_stored=not is_old, CXX="$P/old" if is_old else "g++")


@pytest.mark.parametrize("compiler", ["g++ -L$P/a", "$P/cxx"])
def test_a_new_library_in_a_folder_that_cxx_names(follows, compiler):
    script("cxx", f'exec g++ -L{Path.cwd()}/a "$@"')
    follows(LINKED, archive("b/libg.a"), archive("a/libg.a"), ld=["-L$P/b -lg"], CXX=compiler)


def patch_middle(path, old, new):
    before = os.stat(path)
    content = Path(path).read_bytes()
    assert 1 << 16 < content.index(old) < len(content) - (1 << 16)
    Path(path).write_bytes(content.replace(old, new))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def test_all_of_a_compilers_bytes_count_and_its_place_does_not(monkeypatch):
    code = f"""
        #include <unistd.h>
        #include <stdlib.h>
        struct {{ char a[200000], mark[9], b[200000]; }} text = {{{{1}}, "MARK=one", {{1}}}};
        int main(int, char** words) {{
          words[0] = (char*)"{GXX}";
          return putenv(text.mark) + execv(words[0], words);
        }}"""
    subprocess.run([GXX, write("cxx.cpp", code), "-o", "cxx"], check=True)
    source = write("k.cpp", value_source(1))
    monkeypatch.setenv("CXX", "./cxx")
    assert build_value(source) == (1, False)
    shutil.copy("cxx", "copy")
    monkeypatch.setenv("CXX", "./copy")
    assert build_value(source) == (1, True)
    patch_middle("copy", b"MARK=one", b"MARK=two")
    with logged() as messages:
        assert build_value(source) == (1, False)
    assert f"compiling {source}" in messages


def test_a_library_that_holds_the_compilers_code(follows):
    write("main.c", "int run(char**); int main(int n, char** words) { return run(words); }")
    code = f"""
        #include <unistd.h>
        int run(char** words) {{
          char* all[999] = {{"{GXX}", FLAG}};
          for (int i = 1; words[i]; ++i) all[i + 1] = words[i];
          return execv(all[0], all);
        }}"""
    write("run.c", code)
    make = 'gcc -shared -fPIC -DFLAG=\\"-DV=$N\\" run.c -o librun.so'
    first = make + "; gcc main.c -o cxx -L. -lrun -Wl,-rpath,$PWD"
    follows(value_source("V"), first, make, CXX="$P/cxx")


def test_source_among_the_links_flags_leaves_nothing_stored(follows):
    write("g.cpp", '#include "v.h"\nextern "C" int g() { return V; }')
    follows(LINKED, define("v.h"), ld=["-fPIC $P/g.cpp"], is_stored=False)


@needs("ccache")
def test_ccache_in_cxx_changes_no_files_name(monkeypatch):
    monkeypatch.setenv("CCACHE_DIR", str(Path("ccache").absolute()))
    monkeypatch.setenv("CXX", "ccache g++")
    source = write("k.cpp", value_source("sizeof(__FILE__) - 1"))
    assert build_value(source)[0] == len(str(source))


@pytest.mark.parametrize("padding", [1 << 17, 1 << 21])
def test_a_symbol_in_the_middle_of_a_library(padding):
    names = "".join(f"int a_rather_long_name_{n};" for n in range(3000))
    write("g.c", f"{names} char padding[{padding}] = {{1}}; int marked_1() {{ return 1; }}")
    shell("gcc -shared -fPIC -s -Wl,--build-id=none g.c -o libg.so")
    source = write("k.cpp", value_source("marked_1()", 'extern "C" int marked_1();'))
    options = {"extra_ldflags": f"{Path.cwd()}/libg.so", "headers": "lean"}
    assert [build_value(source, **options) for _ in range(2)] == [(1, False), (1, True)]
    patch_middle("libg.so", b"marked_1", b"marked_2")
    with pytest.raises(RuntimeError, match="marked_1"):
        torchwick.build("probe", source, **options)


@pytest.mark.parametrize(
    ("first", "swap"),
    [
        ("ln -s 1 inc", "ln -sfn 2 inc"),
        ("ln -s 1 hop; ln -s hop inc", "ln -sfn 2 hop"),
        ("mkdir inc; ln -s ../1/v.h inc", "ln -sf ../2/v.h inc"),
        ("mv 1 inc", "mv inc old; mv 2 inc"),
        ("mv 1 inc", "mv inc old; mv 2 inc; touch inc/more"),
    ],
)
def test_a_path_that_moves_during_the_build(monkeypatch, first, swap):
    once = f"cd {Path.cwd()}; [ -e done ] || {{ {swap}; touch done; }}"
    compiler = fake_compiler("cxx", f'{GXX} "$@"; {once}; exit')
    source = write("k.cpp", value_source("V", '#include "inc/v.h"'))
    for number in (1, 2):
        shell(define("$N/v.h"), number)
    shell(first)
    monkeypatch.setenv("CXX", str(compiler))
    assert [build_value(source) for _ in range(3)] == [(1, False), (2, False), (2, True)]


def test_a_tested_header_that_goes_during_the_build(monkeypatch):
    option = write("option.h", "")
    monkeypatch.setenv("CXX", str(fake_compiler("cxx", f'{GXX} "$@"; rm -f {option}; exit')))
    source = write("k.cpp", value_source("V", '#if __has_include("option.h")' + OPTIONAL))
    assert [build_value(source) for _ in range(2)] == [(2, False), (1, False)]


def test_other_files_may_come_and_go_during_the_build(monkeypatch):
    source = write("a/b/k.cpp", value_source(1))
    monkeypatch.setenv("CXX", str(fake_compiler("cxx", f"cd {Path.cwd()}; touch x a/x a/b/x")))
    assert [build_value(source) for _ in range(2)] == [(1, False), (1, True)]


def test_source_that_tells_the_time_follows_a_touch(follows):
    text = value_source("__TIMESTAMP__[23] - 48")
    follows(text, "touch -d 200$N-06-01 k.cpp")


@needs_nvcc
def test_nvccs_nested_files_of_options(follows):
    write("outer", f"--options-file {Path.cwd()}/inner")
    follows(
        value_source("V"), "echo -DV=$N > inner", cuda=["-O1"], NVCC_APPEND_FLAGS="-optf $P/outer"
    )


@needs_nvcc
def test_what_nvccs_assembler_reads(follows):
    text = embedding('EMBED("$P/w")', '#define EMBED(f) ".incbin \\"" f "\\""\n')
    follows(text, "echo $N > w", cuda=["-O1"])


@needs_nvcc
@pytest.mark.slow
def test_a_new_header_in_a_folder_that_a_wrapper_of_nvcc_names(follows):
    script("nvcc", f'exec {NVCC} -I{Path.cwd()}/a "$@"')
    follows(ANGLED, define("b/v.h"), define("a/v.h"), cuda=["-I$P/b"], PYTORCH_NVCC="$P/nvcc")

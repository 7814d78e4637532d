"""`torchwick.why`, and the same explanations on torchwick's own failed loads."""

from __future__ import annotations

import contextlib
import os

from torchwick._audit.report import Report, audit, new_auditor
from torchwick._audit.report_text import finding_lines
from torchwick._paths import AnyPath

LONGEST_TEXT = 64 << 20


def check_length(size: int) -> None:
    if size > LONGEST_TEXT:
        raise ValueError(
            f"the text is past the limit of {LONGEST_TEXT >> 20} MiB; give only the error and its "
            "traceback"
        )


def _findings_here(target: AnyPath) -> list[Report]:
    findings = []
    for package in audit(target, here=True)["packages"]:
        findings += package["findings"]
        for binary in package["binaries"]:
            findings += [
                {**finding, "message": f"{binary['path']}: {finding['message']}"}
                for finding in binary["findings"]
            ]
    return sorted(findings, key=lambda finding: finding["level"] != "fault")


def _file_of(error: BaseException) -> str:
    """Windows's message leaves it out."""
    path = getattr(error, "path", None)
    return f'\nError loading "{path}"' if path and "DLL load failed" in str(error) else ""


def why(subject: AnyPath | BaseException) -> list[Report]:
    """Explains an error, its text or a symbol, or says what stops a module or a file loading here.

    Gives findings in the form that `audit` does. Text that it does not know raises ValueError.
    """
    if isinstance(subject, BaseException):
        import traceback

        subject = "".join(traceback.format_exception(subject)) + _file_of(subject)
    text = os.fspath(subject)
    check_length(len(text))
    if os.path.exists(text) or not isinstance(subject, str):
        return _findings_here(subject)
    if findings := new_auditor(here=True).explain(text.encode(errors="replace").decode()):
        return findings
    if len(text.split(None, 1)) == 1:
        return _findings_here(text.strip())
    raise ValueError(
        "the text has no error that torchwick knows; give it the whole message, or the name or "
        "path of the module that fails"
    )


def add_explanation(error: ImportError | OSError) -> None:
    """Adds to a loader's error, which keeps its type and its own first line."""
    # torch.ops.load_library puts the loader's words in the cause.
    text = f"{error}\n{error.__cause__ or ''}{_file_of(error)}"
    with contextlib.suppress(ValueError, OSError, RuntimeError):
        findings = new_auditor(here=True).explain(text.encode(errors="replace").decode())
        lines = [line for finding in findings for line in finding_lines(finding)]
        if lines:
            error.args = ("\n".join([str(error), *lines]),)
            if isinstance(error, ImportError):
                error.msg = error.args[0]

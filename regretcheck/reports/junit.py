"""Results as JUnit XML. A claim that is not as declared is a failure, and an undecided one an error."""

from collections.abc import Sequence
from typing import TYPE_CHECKING
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from regretcheck.bounds.errors import printable

from . import report

if TYPE_CHECKING:
    from .record import Record


def document(results: Sequence[Record]) -> str:
    counts = {
        "tests": str(len(results)),
        "failures": str(sum(result.failed for result in results)),
        "errors": str(sum(not result.ok and not result.failed for result in results)),
        "time": f"{sum(result.seconds for result in results):.3f}",
    }
    root = Element("testsuites", counts)
    suite = SubElement(root, "testsuite", counts, name="regretcheck", skipped="0")
    names = [report.name(result.claim) for result in results]
    for name, result in zip(names, results, strict=True):
        origin = result.claim.origin
        # CI servers merge tests of one name, so a pass could hide a failure.
        if names.count(name) > 1 and origin and origin.name != result.claim.id:
            name += f" ({origin.name})"
        elif names.count(name) > 1 and result.evidence and result.sizes:
            name += f" at {report.sizes(result.evidence)}"
        place = (origin.file or "catalogue") if origin else "claims"
        # XML cannot hold control characters, even escaped.
        case = SubElement(suite, "testcase", classname=printable(place), name=printable(name))
        case.set("time", f"{result.seconds:.3f}")
        if result.ok:
            detail = SubElement(case, "system-out")
        else:
            detail = SubElement(case, "failure" if result.failed else "error", type=result.verdict)
            detail.set("message", printable(report.headline(result)))
        detail.text = printable(str(result))
    indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, encoding="unicode")}\n'
